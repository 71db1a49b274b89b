"""Review jobs over HTTP. FastAPI and uvicorn are an extra, so nothing is imported here."""
