"""The registered MCP command, through the official client."""

import json
from contextlib import asynccontextmanager

import anyio
from mcp import Client, StdioServerParameters, stdio_client


@asynccontextmanager
async def tools(machine, cwd=None):
    server = json.loads((machine.plugin / ".mcp.json").read_text())["mcpServers"]["kdgit"]
    server["env"] |= machine.env

    async def call(name, *, fails=False, meta=None, **arguments):
        result = await client.call_tool(name, arguments, meta=meta)
        assert result.is_error == fails, result.content
        return result.content[0].text

    with (machine.home / "mcp.log").open("w") as log, anyio.fail_after(120):
        parameters = StdioServerParameters(**server, cwd=cwd or machine.cwd)
        async with Client(stdio_client(parameters, log)) as client:
            call.client = client
            yield call
