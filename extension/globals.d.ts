// What the page script and content.js leave in a frame's isolated world.

declare var __valetkey:
  | {
      call(message: string): string;
      node(permit: unknown, ref: number): Node;
      powers: { closedRootOf(host: Element): ShadowRoot | null | undefined; onFirstArming: (() => void) | null };
    }
  | undefined;

declare var __valetkeyListen: (() => boolean) | undefined;
declare var __valetkeyGreet: ((permit: unknown, ref: number, token: string) => boolean) | undefined;
