standard: Google's schema.org profile
expects: JSON-LD or other RDF with a schema.org Dataset
shapes: schema-org.ttl
