standard: DCAT-AP
expects: RDF with a dcat:Dataset, a dcat:Catalog or a dcat:DataService
shapes: dcat-ap.ttl
