"""Pure decisions. Nothing here touches a file, socket, clock or framework, so a replay is exact."""
