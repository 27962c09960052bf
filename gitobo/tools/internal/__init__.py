"""Operations that only feed a page, a screen or a hook.

They are plain functions of a `Context`, with no tool name. So neither `Client` nor MCP can call them, and
they may change freely.
"""
