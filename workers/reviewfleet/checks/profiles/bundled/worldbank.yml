# The World Bank's schemas for indicators, microdata and documents, as NADA and the Metadata Editor use them.
standard: The World Bank's schema
expects: a record with series_description, study_desc or document_description

$defs:
  texts: &texts {list: {type: string}}
  whole: &whole {type: integer}
  version: &version {texts: version version_date version_resp version_notes}
  producers: &producers {list: {texts: name abbr affiliation role}}
  about: &about
    {texts: title idno prod_date, properties: {producers: *producers, version_statement: *version}, additionalProperties: false}
  terms: &terms {list: {required: [name], texts: id name parent_id vocabulary uri}}
  countries: &countries {list: {texts: name code}}
  units: &units {list: {required: [name], texts: name code type}}
  boxes: &boxes {list: {texts: west east south north}}
  references: &references {list: {texts: source uri note}}
  codes: &codes {list: {texts: code label description}}
  identifiers: &identifiers {list: {required: [identifier], texts: type identifier}}
  authors: &authors {list: {texts: first_name initial last_name affiliation full_name, properties: {author_id: {list: {type: object}}}}}
  bodies: &bodies {list: {required: [name], texts: name abbr affiliation role}}
  contacts: &contacts {list: {texts: name affiliation email uri}}
  periods: &periods {list: {required: [start], texts: start end cycle}}
  events: &events {list: {required: [date], texts: event date}}
  origins: &origins {list: {texts: name origin characteristics}}
  forms: &forms {list: {texts: txt required form_url form_id}}
  statistics: &statistics {list: {texts: type wgtd, properties: {value: {type: [integer, string]}}}}
  any:
    properties: &any
      tags: {list: {texts: tag tag_group}}
      additional: {type: object}
      provenance:
        list:
          type: object
          properties:
            origin_description: {texts: harvest_date base_url identifier date_stamp metadata_namespace, properties: {altered: {type: boolean}}}

forms:
  - standard: The World Bank's indicator schema
    signs: [series_description, data_structure]
    <<: &usual {within: [[], [metadata]], forgives: [nulls, numbers as text]}
    demands:
      required: [series_description]
      texts: idno
      properties:
        <<: *any
        metadata_information: *about
        datacite: {texts: doi prefix suffix publisher publicationYear url language}
        data_notes: {list: {texts: note, properties: {filters: {list: {texts: field}}}}}
        data_structure:
          list:
            texts: name label description
            properties:
              data_type: {enum: [string, integer, float, date, boolean]}
              column_type: {enum: [dimension, time_period, measure, attribute, indicator_id, indicator_name, annotation, geography, observation_value]}
              time_period_format: {enum: [YYYY, YYYY-MM, YYYY-MM-DD, "YYYY-MM-DDTHH:MM:SS", "YYYY-MM-DDTHH:MM:SSZ"]}
              code_list: *codes
              code_list_reference: {required: [uri], texts: id name version uri note}
        series_description:
          required: [idno, name]
          texts: >
            idno doi name display_name database_id database_name date_last_update date_released measurement_unit power_code
            release_calendar periodicity base_period definition_short definition_long statistical_concept universe methodology
            derivation imputation seasonal_adjustment missing quality_checks quality_note sources_discrepancies series_break
            limitation relevance aggregation_method disaggregation confidentiality confidentiality_status confidentiality_note
            citation_requirement sources_note acknowledgement_statement disclaimer
          properties:
            version_statement: *version
            themes: *terms
            topics: *terms
            disciplines: *terms
            languages: *countries
            ref_country: *countries
            geographic_units: *units
            bbox: *boxes
            adjustments: *texts
            validation_rules: *texts
            definition_references: *references
            statistical_concept_references: *references
            methodology_references: *references
            derivation_references: *references
            imputation_references: *references
            aggregation_method_references: *references
            data_collection: {texts: data_source method period note uri}
            mandate: {texts: mandate uri}
            authoring_entity: {list: {required: [name], texts: name affiliation abbreviation email uri}}
            aliases: {list: {texts: alias}}
            alternate_identifiers: {list: {required: [identifier], texts: identifier name database uri notes}}
            dimensions: {list: {required: [label], texts: name label description, properties: {code_list: *codes}}}
            concepts: {list: {required: [name], texts: name definition uri}}
            time_periods: {list: {texts: start end notes}}
            license: {list: {texts: name uri note}}
            links: {list: {texts: type description uri}}
            api_documentation: {list: {texts: description uri}}
            direct_sources: {list: {texts: name organization uri note}}
            keywords: {list: {required: [name], texts: name vocabulary uri, x-key: name}}
            acronyms: {list: {required: [acronym, expansion], texts: acronym expansion, properties: {occurrence: {type: number}}}}
            errata: {list: {texts: date description uri}}
            acknowledgements: {list: {texts: name affiliation role}}
            notes: {list: {texts: note type uri}}
            related_indicators: {list: {texts: id code label uri relationship type}}
            compliance: {list: {required: [standard], texts: standard abbreviation custodian uri}}
            series_groups: {list: {texts: name description version uri}}
            contacts: {list: {texts: name role position affiliation email telephone uri}}
            framework:
              list:
                required: [name]
                texts: >
                  name abbreviation custodian description goal_id goal_name goal_description target_id target_name
                  target_description indicator_id indicator_name indicator_description uri notes
            sources:
              list:
                required: [name]
                texts: idno type name organization publisher publication_date uri access_date note
                properties: {authors: *authors, other_identifiers: {list: {texts: type identifier}}, datasets: {list: {texts: idno title uri}}}

  - standard: The World Bank's microdata schema
    signs: [study_desc, doc_desc]
    <<: *usual
    demands:
      required: [study_desc]
      texts: repositoryid
      properties:
        <<: *any
        doc_desc: *about
        access_policy: {enum: [direct, open, public, licensed, remote, data_na]}
        published: *whole
        overwrite: {enum: ["yes", "no"]}
        data_files:
          list:
            required: [file_id, file_name]
            texts: file_id file_name file_type description producer data_checks missing_data version notes
            properties: {case_count: *whole, var_count: *whole}
        variable_groups: {list: {required: [vgid], texts: vgid variables variable_groups label universe notes txt definition}}
        variables:
          list:
            required: [file_id, vid, name, labl]
            texts: >
              file_id vid name labl var_dcml var_imputation var_derivation var_security var_respunit var_qstn_preqtxt
              var_qstn_qstnlit var_qstn_postqtxt var_forward var_backward var_qstn_ivulnstr var_universe var_txt var_codinstr var_notes
            properties:
              var_intrvl: {enum: [discrete, contin]}
              var_wgt: *whole
              loc_start_pos: *whole
              loc_end_pos: *whole
              loc_width: *whole
              loc_rec_seg_no: *whole
              var_sumstat: *statistics
              var_catgry: {list: {texts: value label, properties: {stats: *statistics}}}
              var_std_catgry: {texts: name source date uri}
              var_concept: {list: {required: [title], texts: title vocab uri}}
              var_format: {texts: type name note}
        study_desc:
          required: [title_statement, study_info]
          texts: bib_citation bib_citation_format study_notes
          additionalProperties: false
          properties:
            title_statement:
              {required: [idno, title], texts: idno title sub_title alternate_title translated_title, properties: {identifiers: *identifiers}}
            authoring_entity: {list: {required: [name], texts: name affiliation}}
            oth_id: {list: {required: [name], texts: name role affiliation}}
            version_statement: *version
            series_statement: {texts: series_name series_info}
            holdings: {list: {texts: name location callno uri}}
            study_authorization: {texts: date authorization_statement, properties: {agency: *bodies}}
            production_statement:
              texts: copyright prod_date prod_place
              properties: {producers: *producers, funding_agencies: {list: {required: [name], texts: name abbr grant role}}}
            distribution_statement:
              texts: deposit_date distribution_date
              properties:
                distributors: {list: {required: [name], texts: name abbr affiliation uri}}
                depositor: {list: {texts: name abbr affiliation uri}}
                contact: *contacts
            study_development:
              type: object
              properties:
                development_activity:
                  list: {texts: activity_type activity_description outcome, properties: {participants: *bodies, resources: *origins}}
            study_info:
              required: [nation]
              texts: study_budget abstract geog_coverage geog_coverage_notes geog_unit analysis_unit universe data_kind notes
              properties:
                nation: {list: {required: [name], texts: name abbreviation, x-key: name}}
                keywords: {list: {texts: keyword vocab uri, x-key: keyword}}
                topics: {list: {required: [topic], texts: topic vocab uri}}
                time_periods: *periods
                coll_dates: *periods
                bbox: *boxes
                bound_poly: {list: {texts: lat lon}}
                quality_statement: {texts: compliance_description other_quality_statement, properties: {standards: {list: {texts: name producer}}}}
                ex_post_evaluation: {texts: completion_date type evaluation_process outcomes, properties: {evaluator: *bodies}}
            method:
              texts: method_notes
              properties:
                study_class: {type: [string, array]}
                analysis_info: {texts: response_rate sampling_error_estimates data_appraisal}
                data_processing: {list: {required: [description], texts: type description}}
                coding_instructions: {list: {texts: related_processes type txt command formal_language}}
                data_collection:
                  texts: >
                    time_method frequency sampling_procedure sampling_deviation research_instrument instru_development
                    instru_development_type coll_situation act_min control_operations weight cleaning_operations
                  properties:
                    coll_mode: *texts
                    data_collectors: *producers
                    collector_training: {list: {texts: type training}}
                    sources: *origins
                    sample_frame:
                      texts: name custodian universe update_procedure
                      properties: {valid_period: *events, reference_period: *events, frame_unit: {texts: unit_type num_of_units}}
            data_access:
              texts: notes
              properties:
                dataset_availability: {texts: access_place access_place_url original_archive status coll_size complete file_quantity notes}
                dataset_use:
                  texts: restrictions cit_req deposit_req conditions disclaimer
                  properties: {conf_dec: *forms, spec_perm: *forms, contact: *contacts}

  - standard: The World Bank's document schema
    signs: [document_description]
    <<: *usual
    demands:
      required: [document_description]
      texts: idno
      properties:
        <<: *any
        metadata_information: {texts: title idno production_date version, properties: {producers: *producers}, additionalProperties: false}
        document_description:
          required: [title_statement]
          additionalProperties: false
          texts: >
            date_created date_available date_modified date_published type status description toc abstract scope spatial_coverage
            temporal_coverage publication_frequency chapter edition institution journal volume number pages series publisher
            publisher_address annote booktitle crossref howpublished key organization acknowledgement_statement rights copyright
            usage_terms disclaimer security_classification access_restrictions audience mandate pricing
          properties:
            title_statement: {required: [idno, title], texts: idno title sub_title alternate_title translated_title}
            authors: *authors
            editors: &people {list: {texts: first_name initial last_name affiliation}}
            translators: *people
            contributors: {list: {texts: first_name initial last_name affiliation role contribution}}
            contacts: {list: {texts: name role affiliation email telephone uri}}
            identifiers: *identifiers
            url: *texts
            ref_country: *countries
            geographic_units: *units
            bbox: *boxes
            themes: *terms
            topics: *terms
            disciplines: *terms
            keywords: {list: {texts: name vocabulary uri, x-key: name}}
            notes: {list: {texts: note}}
            languages: {list: {required: [name], texts: name code}}
            license: {list: {required: [name], texts: name uri}}
            toc_structured: {list: {required: [id, name], texts: id parent_id name}}
            bibliographic_citation: {list: {required: [citation], texts: style citation}}
            sources: {list: {texts: source_origin source_char source_doc}}
            data_sources: {list: {required: [name], texts: name uri note}}
            reproducibility: {texts: statement, properties: {links: {list: {required: [uri], texts: uri description}}}}
            relations:
              list:
                texts: name
                properties:
                  type: {enum: [isPartOf, hasPart, isVersionOf, isFormatOf, hasFormat, references, isReferencedBy, isBasedOn,
                                isBasisFor, requires, isRequiredBy]}
