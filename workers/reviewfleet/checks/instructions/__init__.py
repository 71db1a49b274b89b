"""The instructions check: text that is meant for a reviewing model. It runs with every manifest."""
