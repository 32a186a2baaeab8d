"""What the stand-ins for `op` and `bw` hold, and what they have been asked."""

import json

from harness.logins import NAME, PASSWORD, SEED

OLD_PASSWORD = "made-up-old-word"


class StandIn:
    def __init__(self, machine, **state):
        self.file, self.state = machine.root / "manager.json", {}
        machine.env["STAND_IN"] = str(self.file)
        self.set(**state)

    def set(self, **state):
        self.state |= state
        self.file.write_text(json.dumps(self.state))

    @property
    def calls(self):
        return [json.loads(line) for line in self.file.with_suffix(".calls").read_text().splitlines()]


def op_item(number, title, url):
    history = {"password_details": {"history": [OLD_PASSWORD]}}
    code = {"value": f"otpauth://totp/x?secret={SEED}", "totp": "493027", "section": {"id": "s1"}}
    return {
        "id": number,
        "title": title,
        "category": "LOGIN",
        "vault": {"id": "v1", "name": "Private"},
        "tags": ["work/mail"],
        "additional_information": NAME,
        "urls": [{"href": "http://host:4080 (label)"}, {"href": url, "primary": True, "label": "website"}],
        "sections": [{"id": "s1", "label": "More"}],
        "fields": [
            {"id": "username", "type": "STRING", "purpose": "USERNAME", "label": "email", "value": NAME},
            {"id": "password", "type": "CONCEALED", "purpose": "PASSWORD", "label": "pw", "value": PASSWORD, **history},
            {"id": "TOTP_1", "type": "OTP", "label": "one-time password", **code},
            {"id": "notesPlain", "type": "STRING", "purpose": "NOTES", "label": "notesPlain"},
        ],
    }
