zoo_add_plugin(nmt
  SOURCES
    alignment.cpp alphabet.cpp conventions.cpp demo.cpp flaws.cpp generation.cpp given_translations.cpp memory.cpp
    model_languages.cpp new_tokens.cpp pairs.cpp parallel_text.cpp passage.cpp pieces.cpp placeholders.cpp
    prefix.cpp routes.cpp segments.cpp sentences.cpp settings.cpp stand_ins.cpp tags.cpp translation.cpp
    unspellable.cpp vocabularies.cpp writers.cpp
    corpora/cleaner.cpp corpora/duplicates.cpp corpora/pair_file.cpp corpora/rules.cpp corpora/scripts.cpp
    corpora/settings.cpp corpora/sides.cpp corpora/stored_pairs.cpp corpora/table_pairs.cpp
    documents/archive.cpp documents/bare_unit.cpp documents/cue_text.cpp documents/docx.cpp
    documents/docx_comments.cpp documents/docx_paragraph.cpp documents/formats.cpp documents/html.cpp
    documents/html_syntax.cpp documents/html_text.cpp documents/html_tokens.cpp documents/inline_codes.cpp
    documents/inlines.cpp documents/json.cpp documents/locales.cpp documents/markdown.cpp
    documents/markdown_inlines.cpp documents/markdown_syntax.cpp documents/message.cpp documents/po.cpp
    documents/po_reader.cpp documents/reader.cpp documents/settings.cpp documents/subtitles.cpp
    documents/text_document.cpp documents/tmx.cpp documents/xliff.cpp documents/xml.cpp documents/xml_editor.cpp
    glossary/annotation.cpp glossary/glossary.cpp glossary/phrase_finder.cpp glossary/settings.cpp glossary/tbx.cpp
    glossary/term_files.cpp glossary/wording.cpp
    import/opennmt.cpp import/opennmt_training.cpp import/wizard.cpp
    judge/consensus.cpp judge/estimator.cpp judge/judge.cpp judge/settings.cpp
    metrics/bleu.cpp metrics/chrf.cpp metrics/reference_metric.cpp metrics/ter.cpp
    pretrained/generation_config.cpp pretrained/presets.cpp pretrained/tokenizer_files.cpp
    serving/languages.cpp serving/libre_translate.cpp serving/plain_texts.cpp serving/wizard.cpp
  TORCH_SOURCES
    dataset.cpp judge/networks.cpp judge/scorer.cpp padding.cpp plugin.cpp predictor.cpp pretrained/bart.cpp
    pretrained/marian.cpp pretrained/t5.cpp references.cpp task.cpp translator.cpp
  LIBRARIES zoo_transformer PkgConfig::cmark PkgConfig::expat PkgConfig::gumbo PkgConfig::icu PkgConfig::minizip)
