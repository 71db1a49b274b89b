# The core of STAC 1.0.0 and 1.1.0. Extensions are not checked.
standard: STAC
expects: a collection, a catalog or an item, with a stac_version

$defs:
  texts: &texts {list: {type: string}}
  filled: &filled {type: string, minLength: 1, x-wants: text that is not empty}
  moment: &moment
    type: string
    format: date-time
    pattern: '(?:Z|\+00:00)$'
    x-wants: a date and time in UTC, such as 2024-03-31T00:00:00Z
  open_moment: &open_moment {<<: *moment, type: [string, "null"]}
  box:
    list: {type: number}
    if: {minItems: 5}
    then: {minItems: 6, maxItems: 6, x-wants: 4 or 6 numbers}
    else: {minItems: 4, x-wants: 4 or 6 numbers}
  role: &role {enum: [licensor, producer, processor, host]}
  provider: {required: [name], texts: name description url, properties: {roles: {list: *role}}}

  # What 1.1.0 replaces. These stand for 1.0.0.
  license: {type: string, pattern: '^[\w.+-]+$', x-wants: "an SPDX id such as CC-BY-4.0, 'various' or 'proprietary'",
            x-instead: &licences {cc by 4.0: CC-BY-4.0, cc-by 4.0: CC-BY-4.0, cc0 1.0: CC0-1.0, apache 2.0: Apache-2.0}}
  newer: {}
  newer_link: {}
  newer_collection: {}

  common:
    texts: title description platform constellation mission
    $ref: "#/$defs/newer"
    dependentRequired: {start_datetime: [end_datetime], end_datetime: [start_datetime]}
    properties:
      datetime: *open_moment
      start_datetime: *moment
      end_datetime: *moment
      created: *moment
      updated: *moment
      instruments: *texts
      gsd: {type: number, exclusiveMinimum: 0}
      license: {$ref: "#/$defs/license"}
      providers: {list: {$ref: "#/$defs/provider", properties: {name: {minLength: 1}}}}

  assets:
    type: object
    additionalProperties: {$ref: "#/$defs/common", required: [href], properties: {href: *filled, type: {type: string}, roles: *texts}}

  core:
    required: [type, stac_version, id, links]
    properties:
      id: *filled
      stac_version: {enum: ["1.0.0", "1.1.0"], x-instead: {"1.0": "1.0.0", "1.1": "1.1.0"}}
      stac_extensions: {<<: *texts, uniqueItems: true}
      links:
        list: {required: [rel, href], texts: type title, properties: {rel: *filled, href: *filled}, $ref: "#/$defs/newer_link"}

  catalog:
    $ref: "#/$defs/core"
    required: [description]
    texts: title
    properties: {type: {const: Catalog}, description: *filled}

  collection:
    allOf: [{$ref: "#/$defs/core"}, {$ref: "#/$defs/newer_collection"}]
    required: [type, description, license, extent]
    texts: title
    properties:
      type: {const: Collection}
      description: *filled
      keywords: {<<: *texts, x-separator: ","}
      license: {$ref: "#/$defs/license"}
      providers: {list: {$ref: "#/$defs/provider"}}
      assets: {$ref: "#/$defs/assets"}
      summaries:
        type: object
        additionalProperties:
          {type: [array, object], minItems: 1, minProperties: 1, x-wants: "a list of values, a range or a JSON Schema",
           if: {required: [minimum, maximum]},
           then: {properties: {minimum: &end {type: [number, string]}, maximum: *end}},
           else: {properties: {minimum: &lone {type: number, x-wants: "a number, or one of a range's two ends"}, maximum: *lone}}}
      extent:
        type: object
        required: [spatial, temporal]
        properties:
          spatial: {type: object, required: [bbox], properties: {bbox: {list: {$ref: "#/$defs/box"}, minItems: 1}}}
          temporal:
            type: object
            required: [interval]
            properties:
              interval: {list: {list: *open_moment, minItems: 2, maxItems: 2, x-wants: a list of a start and an end}, minItems: 1}

  item:
    $ref: "#/$defs/core"
    required: [geometry, properties, assets]
    properties:
      type: {const: Feature}
      assets: {$ref: "#/$defs/assets"}
      bbox: {$ref: "#/$defs/box"}
      collection: *filled
      geometry:
        type: [object, "null"]
        required: [type, coordinates]
        properties:
          type: {enum: [Point, MultiPoint, LineString, MultiLineString, Polygon, MultiPolygon]}
          coordinates: {type: array}
      properties:
        $ref: "#/$defs/common"
        required: [datetime]
        if: {required: [datetime], properties: {datetime: {type: "null"}}}
        then: {required: [start_datetime, end_datetime]}
    if: {required: [geometry], properties: {geometry: {type: object}}}
    then: {required: [bbox]}

  record:
    if: {required: [type], properties: {type: {const: Catalog}}}
    then: {$ref: "#/$defs/catalog"}
    else:
      if: {properties: {type: {const: Feature}}, not: {required: [extent]}, required: [properties]}
      then: {$ref: "#/$defs/item"}
      else: {$ref: "#/$defs/collection"}

  # The official validators test no address.
  advice:
    properties:
      stac_extensions: {items: {format: iri}}
      providers: {items: {properties: {url: {format: iri}}}}
      links: {items: &href {properties: {href: {format: iri-reference}}}}
      assets: {additionalProperties: *href}
    if: {required: [extent]}
    then: {required: [summaries]}

forms:
  - standard: STAC 1.1
    when: {required: [stac_version], properties: {stac_version: {type: string, pattern: '^1\.1'}}}
    advice:
      $ref: "#/$defs/advice"
      properties:
        license:
          not: {enum: [various, proprietary]}
          x-says: has retired the licences 'various' and 'proprietary' for 'other' or an SPDX expression
    demands:
      $ref: "#/$defs/record"
      $defs:
        license:
          type: string
          pattern: '^\(*[\w.+-]+\)*(?: (?:AND|OR|WITH) \(*[\w.+-]+\)*)*$'
          x-wants: an SPDX id or expression such as CC-BY-4.0, or 'other'
          x-instead: *licences
        newer:
          texts: unit
          properties:
            description: {minLength: 1}
            keywords: *texts
            roles: *texts
            bands: {list: {texts: name, $ref: "#/$defs/common"}}
            data_type: {enum: [int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, float32, float64,
                               cint16, cint32, cfloat32, cfloat64, other]}
            nodata: {type: [number, string], pattern: '^(?:nan|-?inf)$', x-wants: "a number, 'nan', 'inf' or '-inf'"}
            statistics:
              type: object
              minProperties: 1
              properties:
                minimum: &number {type: number}
                maximum: *number
                mean: *number
                stddev: *number
                count: {type: integer, minimum: 0}
                valid_percent: {type: number, minimum: 0, maximum: 100}
        newer_link:
          $ref: "#/$defs/common"
          properties: {method: {type: string, pattern: '^[A-Z]+$', x-wants: an HTTP method such as GET}, headers: {type: object}}
        newer_collection:
          $ref: "#/$defs/common"
          properties:
            item_assets:
              additionalProperties: {$ref: "#/$defs/common", minProperties: 2, properties: {href: {not: {}}, type: {type: string}}}
            extent:
              properties:
                spatial:
                  properties:
                    bbox: {if: {minItems: 2}, then: {minItems: 3, x-wants: "one box, or an overall box and at least two more"}}

  - signs: [stac_version, stac_extensions]
    demands: {$ref: "#/$defs/record"}
    advice: {$ref: "#/$defs/advice"}

  - signs: [extent, links, license, summaries, providers, assets, geometry, item_assets]
    least: 2
    when: {properties: {type: {type: string, pattern: '^(?i:collection|feature)$'}}}
    demands: {$ref: "#/$defs/record"}
    advice: {$ref: "#/$defs/advice"}
