"""A scripted model behind OpenAI's and Anthropic's APIs, on loopback."""

import dataclasses
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import PATIENCE


@dataclasses.dataclass
class Step:
    text: str = ""
    calls: tuple = ()  # pairs of a name and its arguments
    dies: bool = False  # before the answer is complete
    waits_for: threading.Event | None = None  # before it ends the answer
    status: int = 200


def pieces(text):
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def chat(step, request):
    """Return the whole answer, and its frames before and after the point where it may wait or die."""
    head = {"id": new_id("chatcmpl"), "created": 1, "model": "m", "novel": "kept"}
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    reason = "tool_calls" if step.calls else "stop"
    calls = [
        {"id": new_id("call"), "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for name, args in step.calls
    ]
    message = {"role": "assistant", "content": step.text or None, **({"tool_calls": calls} if calls else {})}
    whole = {
        **head,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
    }

    def chunk(delta, finish=None):
        return {
            **head,
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        }

    frames = [chunk({"role": "assistant"}), *(chunk({"content": piece}) for piece in pieces(step.text))]
    for index, call in enumerate(calls):
        function = call["function"]
        frames.append(
            chunk({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
        )
        frames += [
            chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
            for piece in pieces(function["arguments"])
        ]
    counted = [{**chunk({}), "choices": [], "usage": usage}] if request.get("stream_options") else []
    return whole, frames, [chunk({}, reason), *counted, "[DONE]"]


def responses(step, _):
    head = {"id": new_id("resp"), "object": "response", "created_at": 1, "model": "m", "novel": "kept"}
    frames = [{"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}]
    output = []

    def add(item, empty, *inner):
        place = {"output_index": len(output)}
        frames.append({"type": "response.output_item.added", **place, "item": item | empty})
        frames.extend(
            {"type": f"response.{kind}", **place, "item_id": item["id"], **fields} for kind, fields in inner
        )
        frames.append({"type": "response.output_item.done", **place, "item": item})
        output.append(item)

    if step.text:
        part, first = {"type": "output_text", "text": step.text, "annotations": []}, {"content_index": 0}
        add(
            {"type": "message", "id": new_id("msg"), "role": "assistant", "content": [part]},
            {"content": []},
            ("content_part.added", {**first, "part": {**part, "text": ""}}),
            *(
                ("output_text.delta", {**first, "delta": piece, "logprobs": []})
                for piece in pieces(step.text)
            ),
            ("output_text.done", {**first, "text": step.text, "logprobs": []}),
            ("content_part.done", {**first, "part": part}),
        )
    for name, args in step.calls:
        arguments = json.dumps(args)
        add(
            {
                "type": "function_call",
                "id": new_id("fc"),
                "call_id": new_id("call"),
                "name": name,
                "arguments": arguments,
            },
            {"arguments": ""},
            *(("function_call_arguments.delta", {"delta": piece}) for piece in pieces(arguments)),
            ("function_call_arguments.done", {"arguments": arguments}),
        )
    whole = {
        **head,
        "status": "completed",
        "output": output,
        "usage": {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10},
    }
    frames = [{**frame, "sequence_number": number} for number, frame in enumerate(frames)]
    return whole, frames, [{"type": "response.completed", "response": whole, "sequence_number": len(frames)}]


def messages(step, _):
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": "m", "novel": "kept"}
    usage = {"input_tokens": 7, "output_tokens": 3}
    frames = [
        {"type": "message_start", "message": {**head, "content": [], "usage": {**usage, "output_tokens": 1}}}
    ]
    content = []

    def add(block, empty, deltas):
        place = {"index": len(content)}
        frames.append({"type": "content_block_start", **place, "content_block": block | empty})
        frames.extend({"type": "content_block_delta", **place, "delta": delta} for delta in deltas)
        frames.append({"type": "content_block_stop", **place})
        content.append(block)

    if step.text:
        add(
            {"type": "text", "text": step.text},
            {"text": ""},
            [{"type": "text_delta", "text": piece} for piece in pieces(step.text)],
        )
    for name, args in step.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(json.dumps(args))]
        add({"type": "tool_use", "id": new_id("toolu"), "name": name, "input": args}, {"input": {}}, deltas)
    stop = {"stop_reason": "tool_use" if step.calls else "end_turn"}
    ending = [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]
    return {**head, **stop, "content": content, "usage": usage}, frames, ending


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append(request)
        step = self.server.script.pop(0)
        api = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}[self.path]
        whole, frames, ending = api(step, request)
        streamed = request.get("stream") and step.status == 200
        self.send_response(step.status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        if streamed:
            self.send_frames(frames)
        if step.waits_for and not step.waits_for.wait(PATIENCE):
            return
        if not streamed:
            body = json.dumps(whole if step.status == 200 else {"error": {"message": step.text}}).encode()
            self.wfile.write(body[:-1] if step.dies else body)
        elif not step.dies:
            self.send_frames(ending)

    def send_frames(self, frames):
        for frame in frames:
            name = f"event: {frame['type']}\n" if "type" in frame else ""
            self.wfile.write(f"{name}data: {frame if frame == '[DONE]' else json.dumps(frame)}\n\n".encode())

    def log_message(self, *_):
        pass


class Upstream(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.heard = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def will(self, *script):
        self.script, self.heard = list(script), []
