{"agents_manifest": [{"name": "guest", "system_message": "Look."}]}
