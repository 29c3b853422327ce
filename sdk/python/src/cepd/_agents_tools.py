"""Reads the tools and results of the OpenAI Agents SDK."""

from typing import Any

from agents import CustomTool, FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText

from ._wire import ToolDefinition, to_text

_PARTS = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)
_SOURCES = ("image_url", "file_id", "file_data", "file_url")


def definition(tool: FunctionTool | CustomTool) -> ToolDefinition:
    described: ToolDefinition = {"name": tool.name, "description": tool.description}
    if isinstance(tool, FunctionTool):
        described["inputSchema"] = tool.params_json_schema
        if (hints := tool.mcp_annotations) is not None:
            described["annotations"] = hints.model_dump(by_alias=True, exclude_none=True)
    return described


def read_output(output: Any) -> tuple[str, bool]:
    """Return the text that the model reads of a result, and whether it also gets pictures or files."""
    items = output if isinstance(output, list | tuple) else [output]
    parts = [item.model_dump() if isinstance(item, _PARTS) else item for item in items]
    if not parts or not all(_is_text(part) or _is_media(part) for part in parts):
        return to_text(output), False
    return "\n".join(part["text"] for part in parts if _is_text(part)), any(map(_is_media, parts))


def _is_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)


def _is_media(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("image", "file") and any(map(part.get, _SOURCES))
