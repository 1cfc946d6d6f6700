"""Hand-written loops on the real clients, as their users write them. None of them knows of the harness."""

import inspect
import json
from functools import partial

import anthropic
import openai
from anthropic.lib.streaming._messages import accumulate_event
from openai.lib.streaming.chat import ChatCompletionStreamState

from harness.models.litellm import import_litellm


async def settled(value):
    return await value if inspect.isawaitable(value) else value


async def events_of(stream, saw):
    if hasattr(stream, "__aiter__"):
        async with stream:
            return [saw(event) async for event in stream]
    with stream:
        return list(map(saw, stream))


class Loop:
    """One chat. `call(name, arguments)` runs a tool."""

    def __init__(self, create, model, schemas, call, system="", stream=False, saw=lambda event: event):
        self.create, self.model, self.schemas, self.call, self.system = create, model, schemas, call, system
        self.options = {"stream": True} if stream else {}
        self.saw = saw
        self.history = []
        self.replies = []
        self.streamed = ""

    async def ask(self, task=None):
        if task:
            self.history.append({"role": "user", "content": task})
        while (answer := await self.step()) is None:
            pass
        return answer

    async def fetch(self, **request):
        reply = await settled(self.create(model=self.model, **request, **self.options))
        if self.options.get("stream"):
            reply = self.assemble(await events_of(reply, self.saw))
        self.replies.append(reply)
        return reply


class ChatLoop(Loop):
    async def step(self):
        system = [{"role": "system", "content": self.system}] if self.system else []
        tools = [{"type": "function", "function": schema} for schema in self.schemas]
        message = (await self.fetch(messages=system + self.history, tools=tools)).choices[0].message
        self.history.append(message)
        for call in message.tool_calls or ():
            result = self.call(call.function.name, json.loads(call.function.arguments))
            self.history.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return None if message.tool_calls else message.content or ""

    def assemble(self, chunks):
        self.streamed += "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
        if not isinstance(chunks[0], openai.types.chat.ChatCompletionChunk):
            return import_litellm().stream_chunk_builder(chunks)
        state = ChatCompletionStreamState()
        for chunk in chunks:
            state.handle_chunk(chunk)
        return state.get_final_completion()


class AnthropicLoop(Loop):
    async def step(self):
        tools = [{"name": schema["name"], "input_schema": schema["parameters"]} for schema in self.schemas]
        system = {"system": self.system} if self.system else {}
        reply = await self.fetch(messages=self.history, tools=tools, max_tokens=500, **system)
        self.history.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return "".join(block.text for block in reply.content if block.type == "text")
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": self.call(block.name, block.input)}
            for block in reply.content
            if block.type == "tool_use"
        ]
        self.history.append({"role": "user", "content": results})
        return None

    def assemble(self, events):
        reply, buffers = None, {}
        for event in events:
            reply = accumulate_event(event=event, current_snapshot=reply, json_bufs=buffers)
            if event.type == "content_block_delta" and event.delta.type == "text_delta":
                self.streamed += event.delta.text
        return reply


class ResponsesLoop(Loop):
    async def step(self):
        tools = [{"type": "function", **schema} for schema in self.schemas]
        reply = await self.fetch(input=self.history, instructions=self.system or None, tools=tools)
        self.keep(reply)
        calls = [item for item in reply.output if item.type == "function_call"]
        for call in calls:
            result = self.call(call.name, json.loads(call.arguments))
            self.history.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
        return None if calls else reply.output_text

    def keep(self, reply):
        self.history += reply.output

    def assemble(self, events):
        self.streamed += "".join(event.delta for event in events if event.type == "response.output_text.delta")
        return events[-1].response


class StoredLoop(ResponsesLoop):
    """Leaves the history with the provider."""

    def keep(self, reply):
        self.history = []
        self.options["previous_response_id"] = reply.id


def _client(kind, provider):
    return kind(base_url=provider.api_base, api_key="test-key", max_retries=0)


def _litellm(name, provider):
    return partial(getattr(import_litellm(), name), api_base=provider.api_base, api_key="test-key", max_retries=0)


# Each client's route, its loop, and how to get its function from a provider.
CLIENTS = {
    "openai": ("openai", ChatLoop, lambda it: _client(openai.OpenAI, it).chat.completions.create),
    "openai-async": ("openai", ChatLoop, lambda it: _client(openai.AsyncOpenAI, it).chat.completions.create),
    "responses": ("responses", ResponsesLoop, lambda it: _client(openai.OpenAI, it).responses.create),
    "responses-stored-async": ("responses", StoredLoop, lambda it: _client(openai.AsyncOpenAI, it).responses.create),
    "anthropic": ("anthropic", AnthropicLoop, lambda it: _client(anthropic.Anthropic, it).messages.create),
    "anthropic-async": ("anthropic", AnthropicLoop, lambda it: _client(anthropic.AsyncAnthropic, it).messages.create),
    "litellm": ("anthropic", ChatLoop, partial(_litellm, "completion")),
    "litellm-async": ("openai", ChatLoop, partial(_litellm, "acompletion")),
}


def loop_on(client, provider, wrap, *args, **options):
    _, loop, create = CLIENTS[client]
    model = provider.model if client.startswith("litellm") else provider.model_id
    return loop(wrap(create(provider)), model, *args, **options)
