{"checks": ["spelling"]}
