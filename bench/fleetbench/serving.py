"""HTTP for the scripted endpoints. It is bare asyncio, since they share cores with what they measure."""

import asyncio
import json
import re

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def response(body, status=200):
    data = json.dumps(body).encode()
    head = b"HTTP/1.1 %d Scripted\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
    return head % (status, len(data)) + data


def completion(model, text, read, written):
    return response(
        {
            "id": "chatcmpl-scripted",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [
                {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            ],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
    )


class Connection(asyncio.Protocol):
    """A subclass has `answer(path, head, body)`."""

    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        head, complete, body = self.buffer.partition(b"\r\n\r\n")
        if complete and len(body) >= int(_LENGTH.search(head)[1]):
            self.buffer = b""  # No client here pipelines requests.
            self.answer(head.split(b" ", 2)[1], head, json.loads(body))

    def refuse(self, outage):
        if outage == "reset":
            self.transport.abort()
        else:
            self.send(response({"error": {"message": "The service is unavailable."}}, 503))

    def send(self, data):
        if not self.transport.is_closing():
            self.transport.write(data)


async def serve(connection):
    server = await asyncio.get_running_loop().create_server(connection, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()
