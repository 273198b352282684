"""An MCP server with one tool, which says its argument back, on stderr too."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
TOOL = {"name": "echo", "description": "Says it back", "inputSchema": SCHEMA}
TOOL["annotations"] = {"readOnlyHint": True}

for line in sys.stdin:
    request = json.loads(line)
    params, result = request.get("params") or {}, {}
    if request.get("method") == "initialize":
        result = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        }
    elif request.get("method") == "tools/list":
        result = {"tools": [TOOL]}
    elif request.get("method") == "tools/call":
        text = f"mcp-answered {params['arguments']['text']}"
        print(text, file=sys.stderr, flush=True)
        result = {"content": [{"type": "text", "text": text}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
