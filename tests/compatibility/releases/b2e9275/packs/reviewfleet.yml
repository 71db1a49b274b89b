{"models": {"default": {"provider": "openai", "model": "scripted", "price": {"input": 1, "output": 2}}, "locked": {"provider": "openai", "model": "locked"}}, "lease": 1}
