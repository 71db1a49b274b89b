"""A real SMTP server on loopback, which keeps what it is sent."""

from email import message_from_bytes, policy
from typing import NamedTuple

from aiosmtpd.controller import Controller

from rig import free_port

SECRET = "s3cret-of-mail"


class Mail(NamedTuple):
    to: str
    subject: str
    text: str


class Mailbox:
    def __init__(self):
        self.refused, self._mails = set(), []
        self._server = Controller(self, "127.0.0.1", free_port(), server_hostname="localhost")
        self._server.start()

    def url(self, name):
        return f"mailto://127.0.0.1:{self._server.port}?from={SECRET}@example.org&to={name}@example.org"

    async def handle_DATA(self, _server, _session, envelope):
        to, mail = (
            envelope.rcpt_tos[0].partition("@")[0],
            message_from_bytes(envelope.content, policy=policy.default),
        )
        if to in self.refused:
            return "451 Try again later"
        text = mail.get_body().get_content()
        self._mails.append(Mail(to, mail["Subject"], " ".join(text.split())))
        return "250 OK"

    def take(self):
        """What has come since the last call, by recipient."""
        mails, self._mails = self._mails, []
        return sorted(mails)

    def close(self):
        self._server.stop()
