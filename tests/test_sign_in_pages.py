"""`browser_sign_in` on the kinds of page that sites have: what it fills, what it says, and what it never repeats."""

import contextlib
from urllib.parse import parse_qsl

from harness.logins import FULL, LOGIN, LOOPBACK, NAME, PASSWORD, form, is_current, keepass, login, with_code
from harness.logins import PASSWORD_FIELD as WORD
from harness.logins import USER_FIELD as USER
from harness.site import Site

INBOX = "<h1>Inbox</h1>"
SIGN_OUT = "<a href=/out>Log out</a>"
FOOTER = f"<footer>{'About us. Careers. Terms of service. Privacy policy. ' * 10}</footer>"
CODE = form("<label>Code <input name=code autocomplete=one-time-code></label>", "/code", "Submit")
JOIN = "<input name=email type=email><input type=password name=new autocomplete=new-password>"
DISABLE = "for (const control of form.elements) control.disabled = true"
BOTH = {"user": NAME, "password": PASSWORD}


def app(after, before="", delay=0):
    """A login that is sent by script. `before` and `after` run around its request."""
    return f"""<div id=app>{LOGIN}</div><p id=said role=alert></p><script>onsubmit = async (event) => {{
    event.preventDefault(); const form = event.target, body = new URLSearchParams(new FormData(form));
    {before}; await fetch('/session?delay={delay}', {{method: 'POST', body}}); {after} }}</script>"""


def show(html):
    return f"app.innerHTML = `{html}`"


class Visit:
    """A site with a login page, and a saved login for it."""

    def __init__(self, page, then=INBOX):
        self.page, self.then = page, then

    def serve(self, site):
        self.site, self.url = site, site.page(self.page.replace("FRAME", site.page(LOGIN, LOOPBACK)), LOOPBACK)
        site.handler("/session", lambda _: self.then)
        site.handler("/code", lambda _: INBOX)

    def sign_in(self, agent):
        agent.open(self.url)
        return agent.call("sign_in").said

    @property
    def posts(self):
        return [(path.split("?")[0], dict(parse_qsl(body))) for _, path, body in self.site.requests if body]


def start(machine, visits):
    for visit in visits:
        visit.serve(machine.cleanup.enter_context(contextlib.closing(Site())))
    entries = (with_code(login("Mail", visit.url)) for visit in visits)
    return machine.start("isolated", FULL + keepass(machine, *entries))


def test_the_name_and_password_reach_the_login_form_and_no_other(machine):
    send = (
        "fetch('/session', {method: 'POST', body: new URLSearchParams({user: user.value, password: password.value})})"
    )
    named = "<label>%s <input name=user id=%s></label>"
    pages = [
        form(JOIN, "/join", "Get started") + LOGIN,
        form(JOIN, "/join", "Konto erstellen") + form(USER + WORD, button="Anmelden"),
        form(USER + WORD.replace("<input", "<input autocomplete=new-password")),
        form(named % ("Username", "authentication_username") + WORD),
        form(named % ("Código de usuario", "u") + WORD, button="Entrar"),
        form(f"<label>Company code <input name=company></label>{USER}{WORD}"),
        form(f"{USER}<button formaction=/link>Email me a link</button>{WORD}", button="Sign in with password"),
        f'<div id=app>{USER}{WORD}<button onclick="{send}.then(() => {show(INBOX)})">Submit</button></div>',
        f"""<form method=post action=/session>{USER}{WORD}<x-button id=go onclick=parentNode.submit()>Sign in</x-button>
        </form><script>go.attachShadow({{mode: 'open'}}).innerHTML = '<button><slot></slot></button>'</script>""",
        LOGIN.replace("<button", "<button id=go disabled")
        + "<script>password.onblur = () => go.disabled = false</script>",
        f"<div id=app>Loading…</div><script>setTimeout(() => {show(LOGIN)}, 2000)</script>",
        f"<button onclick=modal.showModal()>Log in to Acme</button><dialog id=modal>{LOGIN}</dialog>",
        app(f"said.remove(); {show(INBOX)}", "said.textContent = 'Signing in…'", delay=12),
    ]
    visits = [Visit(page) for page in pages]
    agent = start(machine, visits)
    for visit in visits:
        assert "the login form is gone" in visit.sign_in(agent), visit.page
        assert visit.posts == [("/session", BOTH)], visit.page


def test_it_says_signed_in_only_where_the_page_does_and_then_leaves_the_page_alone(machine):
    joins = form("<label>Join a class with its code <input name=class_code></label>", "/class", "Join")
    answers = {
        f"<h1>Welcome back</h1><p>Last failed login: never</p>{SIGN_OUT}": "Signed in",
        f"<label><input type=checkbox> Push notifications</label> Passkeys {SIGN_OUT}": "Signed in",
        joins + SIGN_OUT: "Signed in",
        f"<h1>Check your email</h1>{SIGN_OUT}": "wants something else",
        "<h1>2-step verification</h1><button>Text message</button>": "wants something else",
        form("<input type=password name=new autocomplete=new-password>", "/new", "Save"): "wants something else",
        "<h1>Stay signed in?</h1><button>No</button><button>Yes</button>": "wants something else",
        f"<p>We sent a text message to ***42</p>{CODE}": "a one-time code that it has sent",
    }
    visits = [Visit(LOGIN, answer) for answer in answers]
    agent = start(machine, visits)
    for visit in visits:
        for _ in range(2):
            assert answers[visit.then] in visit.sign_in(agent), visit.then
        assert visit.posts == [("/session", BOTH)] * 2, visit.then


def test_a_refusal_is_seen_however_it_is_shown(machine):
    visits = [
        Visit(LOGIN, f"<h1>Your account is locked</h1>{FOOTER}"),
        Visit(LOGIN, "<h1>Your account has been suspended</h1>"),
        Visit(LOGIN, "<p class=error>Nesprávné heslo.</p>"),
        Visit("<h1>Bank</h1><iframe width=500 src=FRAME></iframe>", "<p role=alert>Invalid credentials</p>"),
        Visit(app(show(f"<p role=alert>No luck</p>{LOGIN}"), DISABLE, delay=4)),
    ]
    agent = start(machine, visits)
    for visit in visits:
        assert "did not accept the saved password" in visit.sign_in(agent), visit.then
        assert "has turned this password down" in visit.sign_in(agent)
        assert len(visit.posts) == 1


def test_a_password_whose_answer_was_not_seen_is_not_sent_again(machine):
    silent, loud = Visit(app("")), Visit(app("alert('Wrong password')"))
    agent = start(machine, [silent, loud])
    assert "whether it was accepted is unknown" in silent.sign_in(agent)
    said = loud.sign_in(agent)
    assert said.startswith("dialog_open: Gave the saved user name, password") and said.count("A dialog is open") == 1
    agent.ok("handle_dialog", accept=True)
    for visit in (silent, loud):
        assert "not seen to be accepted" in visit.sign_in(agent) and len(visit.posts) == 1


def test_a_right_password_is_not_blamed_for_what_else_goes_wrong(machine):
    add_code = "form.insertAdjacentHTML('afterbegin', '<label>One-time code <input name=otp></label>')"
    terms = Visit(form(f"{USER}{WORD}<label><input type=checkbox id=terms required> I accept</label>"))
    wrong_code = Visit(app(f"form.otp ? said.textContent = 'Invalid code' : {add_code}"))
    late_code = Visit(app(f"{show('<p>One moment')}; setTimeout(() => {{ {show(CODE)}; onsubmit = null }}, 4000)"))
    agent = start(machine, [terms, wrong_code, late_code])
    assert "did not send the form" in terms.sign_in(agent) and terms.posts == []
    agent.ok("click", target="#terms")
    assert "Inbox" in agent.ok("sign_in")
    for _ in range(2):
        assert "did not accept the saved one-time code" in wrong_code.sign_in(agent)
    assert "password, one-time code" in late_code.sign_in(agent) and is_current(late_code.posts[1][1]["code"])


def test_it_presses_and_types_nothing_that_is_not_its_business(machine):
    alerts = "<button onclick=\"report('pressed')\">Turn off login alerts</button><button>Disable SSO</button>"
    other = form(f"<label>Email <input name=user readonly value=another@mail.test></label>{WORD}")
    answers = {
        alerts: "not_found",
        f"{SIGN_OUT} <a href=/report>Sign in</a>": "not_found",
        other: "for another account",
    }
    visits = [Visit(page) for page in answers]
    agent = start(machine, visits)
    for visit in visits:
        assert answers[visit.page] in visit.sign_in(agent), visit.page
        assert visit.site.writes == []
