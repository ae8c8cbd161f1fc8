"""The part that runs in the agent's own process. It needs only the OpenTelemetry SDK."""
