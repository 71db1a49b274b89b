# DCAT-US 1.1, as its schema for federal agencies has it.
standard: DCAT-US
expects: a data.json catalogue, or one of its datasets with fields such as accessLevel and contactPoint

patterns:
  date: '[+-]?\d{4}(?!\d\d\b)(?:-?(?:(?:0[1-9]|1[0-2])(?:-?(?:0[1-9]|[12]\d|3[01]))?|W[0-5]\d(?:-?[1-7])?|[0-3]\d\d)(?:[T ](?:[01]\d|2[0-4])(?::?[0-5]\d){0,2}(?:[.,]\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):?(?:[0-5]\d)?)?)?)?'
  span: 'P(?=.)(?:[\d.]+Y)?(?:[\d.]+M)?(?:[\d.]+W)?(?:[\d.]+D)?(?:T(?:[\d.]+H)?(?:[\d.]+M)?(?:[\d.]+S)?)?'

$defs:
  organization:
    type: object
    required: [name]
    x-key: name
    properties:
      "@type": {const: "org:Organization", x-instead: {organization: "org:Organization"}}
      name: &text {type: string, minLength: 1, x-wants: text that is not empty}
      subOrganizationOf: {$ref: "#/$defs/organization"}

  distribution:
    type: object
    dependentRequired: {downloadURL: [mediaType]}
    if: {required: [downloadURL]}
    then: {properties: {mediaType: {not: {type: "null"}, x-wants: given beside a downloadURL}}}
    properties:
      "@type": {const: "dcat:Distribution", x-instead: {distribution: "dcat:Distribution"}}
      title: &any_text {type: [string, "null"], minLength: 1, x-wants: text that is not empty}
      description: *any_text
      format: *any_text
      downloadURL: &url {type: string, format: uri}
      accessURL: &any_url {type: [string, "null"], format: uri}
      conformsTo: *any_url
      describedBy: *any_url
      mediaType: &media_type
        type: [string, "null"]
        pattern: '^[\w-]+/[\w-]+(?:\.[\w-]+)*(?:\+[\w-]+)?$'
        x-wants: a media type such as text/csv
        x-instead: {csv: text/csv, json: application/json, pdf: application/pdf, html: text/html, zip: application/zip}
      describedByType: *media_type

  dataset:
    type: object
    required: [title, description, keyword, modified, publisher, contactPoint, identifier, accessLevel, bureauCode, programCode]
    x-notes: {bureauCode: It binds only federal agencies., programCode: It binds only federal agencies.}
    properties:
      "@type": {const: "dcat:Dataset", x-instead: {dataset: "dcat:Dataset"}}
      title: *text
      description: *text
      identifier: *text
      isPartOf: *text
      keyword: {list: *text, minItems: 1, x-separator: ","}
      theme: {type: [array, "null"], items: *text, minItems: 1, uniqueItems: true}
      publisher: {$ref: "#/$defs/organization"}
      contactPoint:
        type: object
        required: [fn, hasEmail]
        properties:
          "@type": {const: "vcard:Contact"}
          fn: *text
          hasEmail:
            type: string
            pattern: '^mailto:[\w~!$&''()*+,;=:.-]+@[\w-]+(?:\.[\w-]*)+$'
            x-wants: an email address after "mailto:"
            x-prefix: "mailto:"
      accessLevel: {enum: [public, restricted public, non-public], x-instead: {restricted: restricted public}}
      rights: {type: [string, "null"], minLength: 1, maxLength: 255}
      license: *any_url
      bureauCode:
        list: {type: string, pattern: '\d{3}:\d\d', x-wants: "a code such as 015:11"}
        minItems: 1
        uniqueItems: true
      programCode:
        list: {type: string, pattern: '\d{3}:\d{3}', x-wants: "a code such as 015:001"}
        minItems: 1
        uniqueItems: true
      modified:
        type: string
        pattern: '^(?:<date>|(?:R\d*/)?(?:<date>/)?<span>)$'
        x-wants: an ISO 8601 date such as 2024-03-31, or a repeating duration such as R/P1D
      issued: {type: [string, "null"], pattern: '^<date>$', x-wants: an ISO 8601 date such as 2024-03-31}
      temporal:
        type: [string, "null"]
        pattern: '^(?:<date>/<date>|(?:R\d*/)?(?:<date>/<span>|<span>/<date>))$'
        x-wants: an ISO 8601 interval such as 2020-01-01/2024-12-31
      accrualPeriodicity:
        type: [string, "null"]
        pattern: '^(?:irregular|R/<span>)$'
        x-wants: "'irregular', or a repeating duration such as R/P1Y"
        x-instead: {irregular: irregular, annual: R/P1Y, annually: R/P1Y, yearly: R/P1Y, quarterly: R/P3M,
                    monthly: R/P1M, weekly: R/P1W, daily: R/P1D, hourly: R/PT1H, p1y: R/P1Y, p1m: R/P1M, p1d: R/P1D}
      spatial: *any_text
      distribution: {type: [array, "null"], items: {$ref: "#/$defs/distribution"}}
      language:
        type: [array, "null"]
        items:
          type: string
          pattern: '^(?:[A-Za-z]{2,8}|[xi](?=-))(?:-[A-Za-z0-9]{1,8})*$'
          x-wants: a language tag such as en-US
      landingPage: *any_url
      conformsTo: *any_url
      describedBy: *any_url
      describedByType: *media_type
      references: {type: [array, "null"], items: *url, minItems: 1, uniqueItems: true}
      dataQuality: {type: [boolean, "null"]}
      systemOfRecords: *any_text
      primaryITInvestmentUII: {type: [string, "null"], pattern: '\d{3}-\d{9}', x-wants: a code such as 023-000000001}

  advice:
    required: [license, spatial, temporal, distribution]
    x-notes: {license: &applies It must be given where it applies., spatial: *applies, temporal: *applies, distribution: *applies}
    properties:
      bureauCode: {items: {pattern: '^\d{3}:\d\d$', x-wants: "just a code such as 015:11"}}
      programCode: {items: {pattern: '^\d{3}:\d{3}$', x-wants: "just a code such as 015:001"}}
    if: {required: [accessLevel], properties: {accessLevel: {enum: [restricted public, non-public]}}}
    then: {required: [rights], x-notes: {rights: It says why the data is not public.}}

forms:
  - signs: [dataset]
    is_catalogue: true
    demands: &catalogue
      required: [conformsTo, dataset]
      dependentRequired: {"@type": ["@context"]}
      properties:
        conformsTo: {const: "https://project-open-data.cio.gov/v1.1/schema"}
        "@type": {const: "dcat:Catalog"}
        "@context": *url
        "@id": *url
        describedBy: *url
        dataset: {list: {$ref: "#/$defs/dataset"}}
    advice: {properties: {dataset: {items: {$ref: "#/$defs/advice"}}}}

  - signs: [accessLevel, bureauCode, programCode]
    demands: {$ref: "#/$defs/dataset"}
    advice: {$ref: "#/$defs/advice"}

  # A dataset may lack just those, and other standards share some of its other keys.
  - signs: [title, description, keyword, modified, publisher, contactPoint, identifier, distribution]
    least: 2
    when:
      properties: {"@type": {const: "dcat:Dataset"}}
      not: {required: [name]}
      if: {not: {required: [identifier]}}
      then: {if: {not: {required: [keyword]}}, then: {required: [contactPoint]}}
    demands: {$ref: "#/$defs/dataset"}
    advice: {$ref: "#/$defs/advice"}

  - when: {required: [conformsTo], properties: {conformsTo: {type: string, pattern: project-open-data}}}
    demands: *catalogue
