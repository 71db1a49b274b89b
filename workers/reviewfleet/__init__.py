"""Review the metadata of whole data catalogues with teams of LLM agents."""
