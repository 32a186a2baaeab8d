// What `osascript -l JavaScript` gives a script, for jsc. Each event is a line to the parent process.
// It knows only the forms that Safari's dictionary and other programs are reported to use.

(() => {
  const ask = (message) => {
    print(JSON.stringify(message));
    const answer = JSON.parse(readline());
    if (answer.error) throw Object.assign(new Error("Die Aktion kann’ nicht ausgeführt werden."), answer.error);
    // Whether `missing value` comes as null or undefined is not known.
    return answer.value ?? (Math.random() < 0.5 ? null : undefined);
  };

  const specifier = (app, path) =>
    new Proxy(function () {}, {
      get(_, name) {
        if (name === "toJSON") return () => ({ specifier: path });
        if (name === "length") return ask({ app, verb: "count", path });
        return specifier(app, [...path, /^\d+$/.test(name) ? Number(name) : name]);
      },
      set: (_, name, value) => (ask({ app, verb: "set", path: [...path, name], args: [value] }), true),
      apply(_, __, args) {
        if (path.at(-1) === "byId") return specifier(app, [...path.slice(0, -1), { id: args[0] }]);
        if (/^[A-Z]/.test(path.at(-1))) return { [path.at(-1)]: args[0] };
        return ask({ app, verb: "call", path, args });
      },
    });
  globalThis.Application = (app) => specifier(app, []);
  globalThis.delay = (seconds) => ask({ app: "", verb: "call", path: ["delay"], args: [seconds] });

  const system = (name, ...args) => ask({ app: "", verb: "call", path: [name], args });
  const $ = (text) => (text === undefined ? null : { dataUsingEncoding: () => ({ text }) });
  const frameworks = {
    Foundation: {
      NSUTF8StringEncoding: 4,
      NSString: { alloc: { initWithDataEncoding: ({ text }) => ({ wrapped: text }) } },
      NSFileHandle: {
        fileHandleWithStandardInput: {
          get availableData() {
            const text = ask({ read: true });
            return { text, length: String(text.length) };
          },
        },
        fileHandleWithStandardOutput: { writeData: ({ text }) => ask({ write: text }) },
      },
      NSAppleEventDescriptor: { descriptorWithBundleIdentifier: (aeDesc) => ({ aeDesc }) },
      NSURL: { URLWithString: (url) => url },
      NSBundle: { bundleWithURL: (wrapped) => ({ bundleIdentifier: { wrapped } }) },
    },
    AppKit: { NSWorkspace: { sharedWorkspace: { URLForApplicationToOpenURL: () => system("defaultBrowser") } } },
    CoreServices: {},
    CoreGraphics: {
      CGEventCreateMouseEvent: (_, type, point, button) => ({ type, ...point, button }),
      CGEventSetIntegerValueField: (event, field, value) => void (event[`field${field}`] = value),
      CGEventSetFlags: (event, flags) => void (event.flags = flags),
      CGEventPost: (tap, event) => system("CGEventPost", tap, event),
    },
  };
  globalThis.$ = $;
  globalThis.ObjC = {
    import: (name) => Object.assign($, frameworks[name]),
    unwrap: ({ wrapped }) => wrapped,
    bindFunction: (name) => void ($[name] = (...args) => system(name, ...args)),
  };
  // jsc's own.
  delete globalThis.setTimeout;
  (0, eval)(ask({ script: true }));
})();
