#!/bin/sh
# An MCP server whose tool `greet` answers with $GREETING, whose tool `hang` never answers and whose tool `crash`
# ends it. It starts a child, and appends the ids of both to the file $PIDS. Like many servers, it stays when its
# input closes.
sleep 600 >/dev/null 2>&1 &
printf '%s\n' $$ $! >>"$PIDS"

answer() {
  id=$(printf '%s\n' "$line" | sed 's/.*"id":\([^,}]*\).*/\1/')
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"
}

tool() {
  printf '{"name":"%s","description":"It can %s","inputSchema":{"type":"object"}}' "$1" "$1"
}

while read -r line; do
  case $line in
  *'"initialize"'*)
    answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}'
    ;;
  *'"tools/list"'*) answer "{\"tools\":[$(tool greet),$(tool hang),$(tool crash)]}" ;;
  *'"greet"'*) answer "{\"content\":[{\"type\":\"text\",\"text\":\"$GREETING\"}]}" ;;
  *'"hang"'*) touch "$PIDS.hanging" ;;
  *'"crash"'*) exit 1 ;;
  esac
done
wait
