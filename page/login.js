// What a page asks of someone who is signing in. These are guesses; `secrets.js` has the checks.

const PRESSABLE_SELECTOR = "button, input:is([type=submit], [type=button], [type=image]), [role=button], a[href]";
const SIGN_IN_WORDS =
  /\b(log|sign)[ -]?(in|on)\b|anmelden|einloggen|connexion|connecter|iniciar sesi|acceder|accedi|entrar|inloggen|zaloguj|přihlásit|войти|ログイン|登录|로그인/i;
const ONWARD_WORDS = /^(next|continu|verif|weiter|suivant|siguiente|avanti|volgende|dalej|далее|次へ|下一步|다음)/i;
const OTHER_WAY = /\b(with|via|using|through|mit|avec|con) \S|\bsso\b|single sign/i;
const NOT_THE_WAY = /forgot|reset|cancel|back\b|help|trouble|resend|another|passkey|\b(show|hide)\b/i;
const JOINING_WORDS = /sign.?up|regist|create|join\b|subscribe/i;
const CONSENT_WORDS = /^(allow|authori[sz]e|accept|approve|agree|continue|yes)\b/i;
const FAILURE_WORDS =
  /incorrect|invalid|wrong|failed|denied|locked|too many|not (match|recogni)|try again|falsch|ungültig|incorrecte?|inválid/i;
const COMPLAINT_SELECTOR = "[role=alert], [aria-live=assertive], [class*=error i], [id*=error i], .alert-danger";
const CAPTCHA_SOURCE = /captcha|turnstile|challenges\.cloudflare|arkose/i;
const CAPTCHA_WORDS = /not a robot|(are|you're) (a )?human/i;
const PASSKEY_WORDS = /passkey|security key|touch id|face id|windows hello/i;
const PUSH_WORDS =
  /approve (the |this |your )?(sign|log|request|notif)|check your (phone|device|app)|\bpush\b|sent .{0,30}notification|tap .?(yes|approve)|waiting for .{0,20}approval|(confirm|approve).{0,40}(phone|device|app)\b/i;
/** A step of signing in says little. A page that says more is the site itself. */
const LONGEST_STEP = 1200;
const LONGEST_FAILURE = 400;

/** @type {(control: Element) => string} */
const wordsOn = (control) => itemOf(control).name;

/** @param {ParentNode[]} within */
function pressablesIn(within) {
  return within.flatMap((root) => [...bare(root).querySelectorAll(PRESSABLE_SELECTOR)]).filter(isDrawn);
}

/**
 * The button that sends a field: its form's, or else the nearest that says so.
 * @param {HTMLInputElement} field
 */
function buttonFor(field) {
  /** @type {(control: Element) => boolean} */
  const isTheWay = (control) => !NOT_THE_WAY.test(wordsOn(control)) && !OTHER_WAY.test(wordsOn(control));
  /** @type {(control: Element) => boolean} */
  const submits = (control) => {
    const { form, type } = /** @type {HTMLButtonElement} */ (control);
    return !!form && form === field.form && ["submit", "image"].includes(type);
  };
  const own = pressablesIn(allRoots()).filter((control) => submits(control) && isTheWay(control));
  if (own.length) return own.find(isPlainStep) ?? own[0];
  for (const around of lineage(field).slice(1)) {
    const near = pressablesIn([rootOf(around) ?? around]).filter((it) => isTheWay(it) && isPlainStep(it));
    const found = near.find((it) => !matches(it, "a")) ?? near.find((it) => attribute(it, "href")?.match(/^#|^javas/));
    if (found || around === field.form) return found ?? null;
  }
  return null;
}

/** @type {(control: Element) => boolean} */
const isPlainStep = (control) =>
  (SIGN_IN_WORDS.test(wordsOn(control)) || ONWARD_WORDS.test(wordsOn(control))) && wordsOn(control).length < 40;

/** @param {HTMLInputElement} field */
function isForJoining(field) {
  const button = buttonFor(field);
  return !!button && JOINING_WORDS.test(wordsOn(button)) && !SIGN_IN_WORDS.test(wordsOn(button));
}

/**
 * @param {HTMLInputElement[]} inputs those in sight
 * @param {string} words all that the page says
 */
function fieldsToSignIn(inputs, words) {
  const isStep = words.length < LONGEST_STEP;
  const code = inputs.find((it) => isCodeField(it) && (SURE_CODE_WORDS.test(hintsOf(it)) || isStep));
  const passwords = inputs.filter((it) => it.type === "password" && !isCodeField(it));
  // A second password in one form is a new one, or its repetition.
  const password = passwords.find(
    (it) => !isForJoining(it) && !passwords.some((other) => other !== it && it.form && other.form === it.form),
  );
  const names = inputs.filter((it) => isNameField(it) && !isCodeField(it) && !(it.readOnly && it.value));
  /** @type {(field: HTMLInputElement) => boolean} */
  const isMarked = (field) => /username/.test(attribute(field, "autocomplete") ?? "");
  if (password) {
    const before = names.filter((it) => it.form === password.form && inputs.indexOf(it) < inputs.indexOf(password));
    const name = before.find(isMarked) ?? before.findLast((it) => NAME_WORDS.test(hintsOf(it))) ?? before.at(-1);
    return { name, password, code };
  }
  const isSignInPage = SIGN_IN_WORDS.test(`${thisDocument.title} ${location.pathname} ${isStep ? words : ""}`);
  /** @type {(field: HTMLInputElement) => boolean} */
  const leadsOn = (field) => {
    const button = buttonFor(field);
    return !!button && isPlainStep(button) && (isSignInPage || isStep);
  };
  return { name: names.find((it) => !passwords.length && !isForJoining(it) && (isMarked(it) || leadsOn(it))), code };
}

function showsCaptcha() {
  /** @type {(selector: string) => Element[]} */
  const all = (selector) => allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
  if (all("[name*=captcha-response], [name*=turnstile-response]").some(typedText)) return false;
  /** @type {(part: Element) => boolean} */
  const isPuzzle = (part) => {
    const says = [part, flatParent(part) ?? part]
      .flatMap((it) => ["src", "title", "alt", "name", "id", "class"].map((name) => attribute(it, name)))
      .join(" ");
    const isNamed = CAPTCHA_SOURCE.test(says) && !/invisible|badge/.test(says);
    return (isNamed || CAPTCHA_WORDS.test(wordsOn(part))) && !matches(part, ":checked") && isPlainlyDrawn(part);
  };
  return all("iframe, img, canvas, input, [role=checkbox]").some((part) => isDrawn(part) && isPuzzle(part));
}

/** @param {string} words */
function challengeIn(words) {
  if (showsCaptcha()) return "captcha";
  if (words.length > LONGEST_STEP || /\b(create|set up|add) (a |your )?(passkey|security key)/i.test(words))
    return null;
  if (PUSH_WORDS.test(words)) return "push";
  if (PASSKEY_WORDS.test(words)) return "passkey";
  return CAPTCHA_WORDS.test(words) || /(solve|complete) the captcha/i.test(words) ? "puzzle" : null;
}

/**
 * Equal for as long as the page finds the same fault, and zero while it finds none.
 * @param {string} words
 */
function complaintMark(words) {
  const marked = [...thisDocument.querySelectorAll(COMPLAINT_SELECTOR)].filter(isPlainlyDrawn).map(textOf);
  const complaints = [...marked, ...words.split("\n").filter((line) => FAILURE_WORDS.test(line))].filter(hasWords);
  return complaints.length ? digest(complaints.join()) + 1 : 0;
}

function loginScene() {
  const words = thisDocument.body?.innerText ?? "";
  const inputs = allInputs().filter((input) => takesText(input) && isInSight(input) && !isDisabled(input));
  const { name, password, code } = fieldsToSignIn(inputs, words);
  /** @type {(field?: HTMLInputElement) => object | null} */
  const slot = (field) => {
    if (!field) return null;
    const button = buttonFor(field);
    const isPlain = !button || isPlainStep(button);
    return { field: refOf(field), isFilled: field.value !== "", button: button && refOf(button), isPlain };
  };
  const pressables = pressablesIn(allRoots()).filter((it) => !isDisabled(it) && !isInert(it));
  const doors = pressables
    .map((control) => ({ control, label: wordsOn(control) }))
    .filter(({ label }) => label.length < 60 && !NOT_THE_WAY.test(label))
    .filter(({ label }) => SIGN_IN_WORDS.test(label) || /^continue with|\bsso\b|single sign/i.test(label))
    .map(({ control, label }) => ({
      control: refOf(control),
      isProvider: OTHER_WAY.test(label),
      url: control instanceof HTMLAnchorElement ? control.href : "",
      label,
    }));
  const consents = words.length < LONGEST_STEP ? pressables.filter((it) => CONSENT_WORDS.test(wordsOn(it))) : [];
  const onward = consents.find((control) => /^continue( as .*)?$/i.test(wordsOn(control)));
  return {
    name: slot(name),
    password: slot(password),
    code: slot(code),
    doors: doors.slice(0, 20),
    onward: onward ? refOf(onward) : null,
    asksConsent: consents.length > 0,
    challenge: challengeIn(words),
    complaint: complaintMark(words),
    hasFailed: words.length < LONGEST_FAILURE && FAILURE_WORDS.test(words),
  };
}
