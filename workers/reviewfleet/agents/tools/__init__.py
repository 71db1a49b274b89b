"""The tools that agents may call. Each runs only behind the gate."""
