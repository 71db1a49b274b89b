# DataCite 4.5: as JSON to register, as JSON from the REST API, and as XML.
standard: DataCite 4.5
expects: DataCite's JSON or XML, with fields such as creators, titles and publicationYear

$defs:
  # The closed lists.
  resource_type: &resource_type
    enum: [Audiovisual, Book, BookChapter, Collection, ComputationalNotebook, ConferencePaper, ConferenceProceeding,
           DataPaper, Dataset, Dissertation, Event, Image, Instrument, InteractiveResource, Journal, JournalArticle, Model,
           OutputManagementPlan, PeerReview, PhysicalObject, Preprint, Report, Service, Software, Sound, Standard,
           StudyRegistration, Text, Workflow, Other]
  relation_type: &relation_type
    enum: [Cites, IsCitedBy, Collects, IsCollectedBy, Compiles, IsCompiledBy, Continues, IsContinuedBy, Describes,
           IsDescribedBy, Documents, IsDocumentedBy, HasMetadata, IsMetadataFor, HasPart, IsPartOf, HasVersion, IsVersionOf,
           IsDerivedFrom, IsSourceOf, IsIdenticalTo, IsNewVersionOf, IsPreviousVersionOf, IsOriginalFormOf, IsVariantFormOf,
           IsPublishedIn, IsSupplementTo, IsSupplementedBy, Obsoletes, IsObsoletedBy, References, IsReferencedBy, Requires,
           IsRequiredBy, Reviews, IsReviewedBy]
  contributor_type: &contributor_type
    enum: [ContactPerson, DataCollector, DataCurator, DataManager, Distributor, Editor, HostingInstitution, Producer,
           ProjectLeader, ProjectManager, ProjectMember, RegistrationAgency, RegistrationAuthority, RelatedPerson,
           Researcher, ResearchGroup, RightsHolder, Sponsor, Supervisor, WorkPackageLeader, Other]
  identifier_type: &identifier_type
    enum: [ARK, arXiv, bibcode, DOI, EAN13, EISSN, Handle, IGSN, ISBN, ISSN, ISTC, LISSN, LSID, PMID, PURL, UPC, URL, URN, w3id]
  date_type: &date_type
    enum: [Accepted, Available, Collected, Copyrighted, Created, Issued, Submitted, Updated, Valid, Withdrawn, Other]
  description_type: &description_type {enum: [Abstract, Methods, SeriesInformation, TableOfContents, TechnicalInfo, Other]}
  title_type: &title_type {enum: [AlternativeTitle, Subtitle, TranslatedTitle, Other]}
  name_type: &name_type {enum: [Personal, Organizational]}
  funder_type: &funder_type {enum: [Crossref Funder ID, GRID, ISNI, ROR, Other]}


  doi: &doi {type: string, pattern: '^10\.\d{4,9}/\S+$', x-wants: "a bare DOI such as 10.1234/abc", x-strip: '^(?i:https?://(?:dx\.)?doi\.org/|doi: ?)'}
  longitude: &longitude {type: number, minimum: -180, maximum: 180}
  latitude: &latitude {type: number, minimum: -90, maximum: 90}
  point: &point
    type: object
    required: [pointLongitude, pointLatitude]
    additionalProperties: false
    properties: {pointLongitude: *longitude, pointLatitude: *latitude}

  # The API writes these otherwise.
  year: &year {type: string, pattern: '^\d{4}$', x-wants: "a year of four digits, as text"}
  publisher: &publisher
    {required: [name], texts: name publisherIdentifier publisherIdentifierScheme schemeUri lang, additionalProperties: false, x-key: name}
  affiliation: &affiliation
    {required: [name], texts: name affiliationIdentifier affiliationIdentifierScheme schemeUri, additionalProperties: false, x-key: name}
  version:
    required: [schemaVersion]
    properties: {schemaVersion: {const: "http://datacite.org/schema/kernel-4"}}

  creator: &creator
    required: [name]
    texts: name givenName familyName lang
    additionalProperties: false
    properties: &person
      nameType: *name_type
      affiliation: {list: {$ref: "#/$defs/affiliation"}, uniqueItems: true}
      nameIdentifiers:
        list: {required: [nameIdentifier, nameIdentifierScheme], texts: nameIdentifier nameIdentifierScheme schemeUri, additionalProperties: false}
        uniqueItems: true
  contributors: &contributors
    list: {<<: *creator, required: [name, contributorType], properties: {<<: *person, contributorType: *contributor_type}}
  titles: &titles
    list: {required: [title], texts: title lang, properties: {titleType: *title_type}, additionalProperties: false}
    minItems: 1
    uniqueItems: true
  relation: &relation
    additionalProperties: false
    if: {properties: {relationType: {enum: [HasMetadata, IsMetadataFor]}}}
    else:
      properties:
        relatedMetadataScheme: &metadata_only
          {not: {}, x-says: allows a scheme only on the relations HasMetadata and IsMetadataFor}
        schemeUri: *metadata_only
        schemeType: *metadata_only

  json:
    $ref: "#/$defs/version"
    required: [creators, titles, publisher, publicationYear, types]
    texts: language version url
    additionalProperties: false
    properties:
      doi: *doi
      prefix: {type: string, pattern: '^10\.\d{4,9}$', x-wants: a DOI's prefix such as 10.1234}
      suffix: {type: string, pattern: '^\S+$', x-wants: text with no spaces}
      event: {enum: [publish, register, hide]}
      schemaVersion: {}
      container: {texts: type title firstPage}
      creators: {list: *creator, minItems: 1}
      contributors: *contributors
      titles: *titles
      publisher: {$ref: "#/$defs/publisher"}
      publicationYear: {$ref: "#/$defs/year"}
      types: {required: [resourceTypeGeneral], texts: resourceType, properties: {resourceTypeGeneral: *resource_type}, additionalProperties: false}
      sizes: {list: {type: string}, uniqueItems: true}
      formats: {list: {type: string}, uniqueItems: true}
      subjects:
        list: {required: [subject], texts: subject subjectScheme schemeUri valueUri classificationCode lang, additionalProperties: false, x-key: subject}
        uniqueItems: true
      dates:
        list: {required: [date, dateType], texts: date dateInformation, properties: {dateType: *date_type}, additionalProperties: false}
        uniqueItems: true
      descriptions:
        list: {required: [description, descriptionType], texts: description lang, properties: {descriptionType: *description_type}, additionalProperties: false}
        uniqueItems: true
      rightsList:
        list: {texts: rights rightsUri rightsIdentifier rightsIdentifierScheme schemeUri lang, additionalProperties: false}
        uniqueItems: true
      alternateIdentifiers:
        list: {required: [alternateIdentifier, alternateIdentifierType], texts: alternateIdentifier alternateIdentifierType, additionalProperties: false}
        uniqueItems: true
      fundingReferences:
        list:
          required: [funderName]
          texts: funderName funderIdentifier awardNumber awardUri awardTitle
          properties: {funderIdentifierType: *funder_type}
          additionalProperties: false
        uniqueItems: true
      relatedIdentifiers:
        list:
          <<: *relation
          required: [relatedIdentifier, relatedIdentifierType, relationType]
          texts: relatedIdentifier relatedMetadataScheme schemeUri schemeType
          properties: {relatedIdentifierType: *identifier_type, relationType: *relation_type, resourceTypeGeneral: *resource_type}
      relatedItems:
        uniqueItems: true
        list:
          <<: *relation
          required: [titles, relatedItemType, relationType]
          texts: volume issue number firstPage lastPage edition publisher relatedMetadataScheme schemeUri schemeType
          properties:
            relationType: *relation_type
            relatedItemType: *resource_type
            resourceTypeGeneral: *resource_type
            titles: *titles
            creators: {list: *creator}
            contributors: *contributors
            publicationYear: {$ref: "#/$defs/year"}
            numberType: {enum: [Article, Chapter, Report, Other]}
            relatedItemIdentifier:
              required: [relatedItemIdentifier, relatedItemIdentifierType]
              texts: relatedItemIdentifier
              properties: {relatedItemIdentifierType: *identifier_type}
              additionalProperties: false
      geoLocations:
        uniqueItems: true
        list:
          texts: geoLocationPlace
          additionalProperties: false
          properties:
            geoLocationPoint: *point
            geoLocationPolygon: {list: {type: object, properties: {polygonPoint: *point, inPolygonPoint: *point}, additionalProperties: false}}
            geoLocationBox:
              type: object
              required: &sides [westBoundLongitude, eastBoundLongitude, southBoundLatitude, northBoundLatitude]
              properties: {westBoundLongitude: *longitude, eastBoundLongitude: *longitude, southBoundLatitude: *latitude, northBoundLatitude: *latitude}
              additionalProperties: false

  advice:
    required: [subjects, contributors, dates, relatedIdentifiers, descriptions, geoLocations]
    properties:
      subjects: &some {minItems: 1}
      contributors: *some
      relatedIdentifiers: *some
      descriptions: *some
      geoLocations: *some
      dates: {minItems: 1, items: {properties: {date: &date {pattern: '^(?:-?\d{4}[\dT:.+Z-]*)?(?:/|$)(?:-?\d{4}[\dT:.+Z-]*)?$', x-wants: an ISO 8601 date or range}}}}
  json_advice:
    $ref: "#/$defs/advice"
    required: [doi]
    x-notes: {doi: "It is mandatory once the record is registered, but DataCite can make one."}
    properties: {url: {format: uri}, rightsList: {items: {properties: {rightsUri: {format: uri}}}}}

forms:
  - signs: &signs [creators, titles, publicationYear, types, schemaVersion, relatedIdentifiers, rightsList]
    within: [[attributes], [data, attributes]]
    <<: &api
      forgives: [nulls, numbers as text, other fields, repeats]
      advice: {$ref: "#/$defs/json_advice"}
      demands:
        $ref: "#/$defs/json"
        $defs:
          version: {}
          year: {type: [integer, string], pattern: '^\d{4}$', minimum: 1000, maximum: 9999, x-wants: a year of four digits}
          publisher: {<<: *publisher, type: [string, object]}
          affiliation: {<<: *affiliation, type: [string, object]}

  # The same, unwrapped.
  - signs: [state, isActive, viewCount, citationCount, agency, clientId, providerId]
    when: {required: [types]}
    <<: *api

  - signs: [creators, titles, publicationYear, resourceType, identifier]
    least: 2
    when:
      properties: {creators: &element {type: [object, string]}, titles: *element}
      not: {required: [types]}
      allOf:
        - not: {required: [schemaVersion]}
        - {if: {not: {required: [creators]}}, then: {if: {not: {required: [titles]}}, then: {required: [publicationYear]}}}
    is_xml: true
    forgives: [numbers as text]
    advice: {required: [subjects, contributors, dates, relatedIdentifiers, descriptions, geoLocations]}
    demands:
      required: [identifier, creators, titles, publisher, publicationYear, resourceType]
      $defs: {filled: &filled {type: object, required: ["#text"], x-wants: given once}}
      properties:
        identifier: {<<: *filled, required: ["#text", "@identifierType"], properties: {"#text": *doi, "@identifierType": {const: DOI}}}
        publisher: *filled
        publicationYear: {<<: *filled, properties: {"#text": {<<: *year, x-wants: a year of four digits}}}
        resourceType: {<<: *filled, required: ["@resourceTypeGeneral"], properties: {"@resourceTypeGeneral": *resource_type}}
        titles: {required: [title], properties: {title: {each: {required: ["#text"], properties: {"@titleType": *title_type}}}}}
        creators:
          required: [creator]
          properties:
            creator: {each: {required: [creatorName], properties: {creatorName: &name {<<: *filled, properties: {"@nameType": *name_type}}}}}
        contributors:
          properties:
            contributor:
              each: {required: [contributorName, "@contributorType"], properties: {contributorName: *name, "@contributorType": *contributor_type}}
        dates: {properties: {date: {each: {required: ["@dateType"], properties: {"@dateType": *date_type}}}}}
        descriptions:
          properties: {description: {each: {required: ["@descriptionType"], properties: {"@descriptionType": *description_type}}}}
        alternateIdentifiers: {properties: {alternateIdentifier: {each: {required: ["@alternateIdentifierType"]}}}}
        relatedIdentifiers:
          properties:
            relatedIdentifier:
              each:
                required: ["@relatedIdentifierType", "@relationType"]
                properties: {"@relatedIdentifierType": *identifier_type, "@relationType": *relation_type, "@resourceTypeGeneral": *resource_type}
        relatedItems:
          properties:
            relatedItem:
              each: {required: ["@relatedItemType", "@relationType"], properties: {"@relatedItemType": *resource_type, "@relationType": *relation_type}}
        fundingReferences:
          properties:
            fundingReference:
              each:
                required: [funderName]
                properties: {funderIdentifier: {required: ["@funderIdentifierType"], properties: {"@funderIdentifierType": *funder_type}}}
        geoLocations:
          properties:
            geoLocation:
              each:
                properties:
                  geoLocationPoint:
                    required: [pointLongitude, pointLatitude]
                    properties: {pointLongitude: &east {properties: {"#text": *longitude}}, pointLatitude: &north {properties: {"#text": *latitude}}}
                  geoLocationBox:
                    required: *sides
                    properties: {westBoundLongitude: *east, eastBoundLongitude: *east, southBoundLatitude: *north, northBoundLatitude: *north}

  - signs: *signs
    demands: {$ref: "#/$defs/json"}
    advice: {$ref: "#/$defs/json_advice"}
