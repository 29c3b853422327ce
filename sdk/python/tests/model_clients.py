"""The usual agent loop on each official client. Nothing here knows of cepd."""

import json

import anthropic
import openai


class Agent:
    """tools: a description and a result for each name."""

    def __init__(self, url, streamed, tools):
        self.streamed, self.tools = streamed, tools
        self.client = self.connect(url)
        self.history, self.ran, self.events = [], [], []
        self.on_text = lambda _: None

    def connect(self, url):
        return openai.OpenAI(base_url=f"{url}/v1", api_key="dummy", max_retries=0)

    def say(self, text):
        """Return the last answer's text."""
        self.history.append({"role": "user", "content": text})
        while True:
            answer, calls = self.step()
            if not calls:
                return answer
            self.ran += [(name, args) for _, name, args in calls]
            self.history += self.results([(call_id, self.tools[name][1]) for call_id, name, _ in calls])

    def definitions(self, schema_field):
        return [
            {"name": name, "description": description, schema_field: {"type": "object"}}
            for name, (description, _) in self.tools.items()
        ]

    def follow(self, stream, text_of):
        """Return the text of the stream's deltas."""
        texts = []
        for event in stream:
            self.events.append(event)
            if text := text_of(event):
                texts.append(text)
                self.on_text(text)
        return "".join(texts)


class Chat(Agent):
    def step(self):
        tools = [{"type": "function", "function": tool} for tool in self.definitions("parameters")]
        request = {
            "model": "m",
            "tools": tools,
            "messages": [{"role": "system", "content": "Help."}, *self.history],
        }
        if self.streamed:
            with self.client.chat.completions.stream(**request) as stream:
                self.follow(
                    stream, lambda event: event.type == "chunk" and event.chunk.choices[0].delta.content
                )
                self.last = stream.get_final_completion()
        else:
            self.last = self.client.chat.completions.create(**request)
        [choice] = self.last.choices
        calls = choice.message.tool_calls or []
        assert (choice.message.role, choice.finish_reason) == ("assistant", "tool_calls" if calls else "stop")
        self.history.append(choice.message.model_dump(exclude_none=True))
        return choice.message.content, [
            (c.id, c.function.name, json.loads(c.function.arguments)) for c in calls
        ]

    def results(self, results):
        return [{"role": "tool", "tool_call_id": call_id, "content": text} for call_id, text in results]


class Responses(Agent):
    def step(self):
        tools = [{"type": "function", **tool} for tool in self.definitions("parameters")]
        request = {"model": "m", "tools": tools, "instructions": "Help.", "input": self.history}
        if self.streamed:
            first = len(self.events)
            with self.client.responses.stream(**request) as stream:
                text = self.follow(
                    stream, lambda event: event.type == "response.output_text.delta" and event.delta
                )
                self.last = stream.get_final_response()
            assert text == self.last.output_text
            assert [event.sequence_number for event in self.events[first:]] == [
                *range(len(self.events) - first)
            ]
        else:
            self.last = self.client.responses.create(**request)
        self.history += [item.model_dump(exclude_none=True, warnings=False) for item in self.last.output]
        calls = [item for item in self.last.output if item.type == "function_call"]
        return self.last.output_text, [(c.call_id, c.name, json.loads(c.arguments)) for c in calls]

    def results(self, results):
        return [
            {"type": "function_call_output", "call_id": call_id, "output": text} for call_id, text in results
        ]


class Messages(Agent):
    def connect(self, url):
        return anthropic.Anthropic(base_url=url, api_key="dummy", max_retries=0)

    def step(self):
        request = {
            "model": "m",
            "max_tokens": 99,
            "system": "Help.",
            "messages": self.history,
            "tools": self.definitions("input_schema"),
        }
        if self.streamed:
            with self.client.messages.stream(**request) as stream:
                self.follow(stream, lambda event: event.type == "text" and event.text)
                self.last = stream.get_final_message()
        else:
            self.last = self.client.messages.create(**request)
        blocks = self.last.content
        calls = [(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"]
        assert self.last.stop_reason == ("tool_use" if calls else "end_turn")
        self.history.append(
            {"role": "assistant", "content": [block.model_dump(exclude_none=True) for block in blocks]}
        )
        return "".join(block.text for block in blocks if block.type == "text"), calls

    def results(self, results):
        blocks = [
            {"type": "tool_result", "tool_use_id": call_id, "content": [{"type": "text", "text": text}]}
            for call_id, text in results
        ]
        return [{"role": "user", "content": blocks}]
