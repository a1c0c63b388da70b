#include "tools/zoo/commands.h"

#include "core/base/format.h"
#include "core/settings/declarations.h"
#include "zoo/text.h"

namespace zoo::cli {

const std::vector<Command>& commands() {
  const Option json{"json", "", "Print the result as JSON."};
  const Option plugin_dir{"plugin-dir", "DIR", "Look for plugins here first. May be repeated.", true};
  const Option config{"config", "FILE", "Read settings from a YAML or JSON file. May be repeated.", true};
  const Option ensemble{"ensemble", "MODEL", "Average with this model too (tabular, nmt). May be repeated.",
                        true};
  const Option plain_http{"plain-http", "", "Talk to the registry without TLS, as is done on loopback."};
  const Option ending{
      "format", "ENDING",
      "The format of standard output, or of each recording's file in a folder OUT: srt, vtt..."};
  const Option redo{"overwrite", "",
                    "Do finished recordings again, and replace files that zoo did not write."};
  static const std::vector<Command> all{
      {"list",
       "[PATTERN]",
       "List the models: those that are ready, those to download, and the recipes.",
       "PATTERN is a part of a name, or a pattern with * and ?. Each filter may be repeated.\n\n"
       "  zoo list --state ready\n  zoo list --task translation --language en --language de",
       {{"state", "STATE", "Only ready, download, recipe or unusable ones; or stored, for your own.", true},
        {"task", "TASK", "Only those whose task holds this text.", true},
        {"language", "CODE", "Only those that know this language, and any other that is given.", true},
        {"licence", "NAME", "Only those whose licence starts so.", true},
        json,
        plugin_dir}},
      {"info",
       "NAME|MODEL",
       "Show a model's inputs, settings and metrics, or how a saved one was made.",
       "MODEL is a run's folder, one checkpoint folder, a stored name, a pack, a Hugging Face folder or "
       "hf:OWNER/NAME.\nWrite "
       "./name for a folder that is named like a model.",
       {json, plugin_dir}},
      {"plugins",
       "[add FILE | remove NAME]",
       "Show every plugin file found, loaded or refused and why; or install or remove one.",
       "Plugins are looked for in --plugin-dir, ZOO_PLUGIN_PATH, $XDG_DATA_HOME/zoo/plugins and beside zoo "
       "itself.\n'add' vets a library or a YAML preset and copies it to $XDG_DATA_HOME/zoo/plugins. Vetting "
       "a "
       "library runs its code.\n\n  zoo plugins add churn.yaml\n  zoo plugins remove tabular.churn",
       {{"overwrite", "", "With add: replace the installed plugin of that name."}, json, plugin_dir}},
      {"prepare",
       "[FAMILY] INPUT... -o OUT",
       "Clean a corpus for training, and count what is left out by reason.",
       "For translation. It takes the inputs of zoo eval, and leaves out duplicates, copies, and pairs that "
       "are\n"
       "blank, too long, in the wrong script or of uneven lengths. The settings are prepare.max_length,\n"
       "max_ratio, scripts, keep_copies and keep_duplicates, and data.pair and data.sheet.\n\n"
       "  zoo prepare memory.tmx --data.pair en,de --exclude test.tmx -o clean.tsv\n"
       "  zoo prepare crawl.en --target crawl.de -o clean.en -o clean.de --rejected dirt.csv",
       {{"output", "OUT", "A table to write, or twice, a text file for each side (also -o).", true},
        {"exclude", "FILE", "Leave out what is in this file too, such as a test set. May be repeated.", true},
        {"rejected", "FILE", "A table to write of what was left out, with the reasons."},
        json,
        plugin_dir},
       true},
      {"train",
       "NAME|CONFIG [CONFIG...] -o RUN",
       "Train a model.",
       "Later wins: the model's preset, then each YAML or JSON file (- is standard input), then flags.\n"
       "'zoo info NAME' lists the settings.\n\n"
       "  zoo train tabular.tabnet --data.train train.csv --data.target price -o runs/price\n"
       "  zoo train runs/price/config.yaml --optimizer.lr 0.01 -o runs/slower\n"
       "  zoo train --resume -o runs/price --trainer.max_epochs 300",
       {{"output", "RUN", "The folder to write (also -o)."},
        {"resume", "", "Continue the run in RUN, with all its settings."},
        {"resume-from", "CHECKPOINT", "The same, from an older checkpoint of that run."},
        {"overwrite", "", "Replace the run in RUN."},
        {"dry-run", "", "Check the settings and paths, print the settings, and stop."},
        {"demo", "", "Train on built-in data, which is written to RUN/demo."},
        {"profile", "", "Trace steps 11 to 20, log where their time goes, and write RUN/train.trace.json."},
        json,
        plugin_dir},
       true},
      {"tune",
       "NAME|CONFIG [CONFIG...] -o FOLDER",
       "Search for the best settings.",
       "It takes the settings of zoo train. Under 'search', a setting has a list of choices, or a range "
       "below 'log' or\n"
       "'uniform'. After each round the best third of the trials goes on. trainer.max_time covers them "
       "all.\n"
       "Without a 'search', it takes the model's own, which zoo info NAME shows.\n\n"
       "  zoo tune tabular.tabm --data.train train.csv --data.target price -o runs/search \\\n"
       "      --search.optimizer.lr.log 0.0005,0.01 --search.model.width 128,256",
       {{"output", "FOLDER", "The folder to write (also -o)."},
        {"trials", "N", "In place of 18."},
        {"rounds", "N", "In place of 3. With 1, every trial runs to its end."},
        {"resume", "", "Continue the search in FOLDER."},
        {"demo", "", "Tune on built-in data."},
        json,
        plugin_dir},
       true},
      {"eval",
       "MODEL INPUT...",
       "Score a model on labelled data.",
       "Inputs other than the first are written --input.NAME PATH or --NAME PATH; - is standard input.\n\n"
       "  zoo eval runs/price test.csv --metrics rmse,spearman\n"
       "  zoo eval test.csv --data.target price --predictions catboost.csv\n"
       "  zoo eval nmt.transformer_small test.en --target test.de --predictions other.de",
       {ensemble,
        {"predictions", "FILE", "Score another tool's output. MODEL may then be any name in zoo list."},
        {"output", "OUT", "For variants: a VCF to write of the false and the missed sites (also -o)."},
        config,
        json,
        plugin_dir},
       true},
      {"predict",
       "MODEL INPUT... [-o OUT]",
       "Write a model's predictions.",
       "Inputs other than the first are written --input.NAME PATH or --NAME PATH; - is standard input.\n\n"
       "  zoo predict runs/price new.csv -o prices.csv\n"
       "  zoo predict asr.whisper_base talks/ -o subs/ --format vtt",
       {{"output", "OUT", "The file to write, in place of standard output (also -o). .gz compresses it."},
        ending,
        {"resume", "", "Continue a folder or table only if the model and settings are the same."},
        redo,
        ensemble,
        config,
        {"shard", "I/N", "Predict only stretch I, counted from 0, of N even stretches of the input."},
        {"json", "", "Write JSON Lines, unless OUT names another format, and say what was read."},
        plugin_dir},
       true},
      {"align",
       "MODEL AUDIO TRANSCRIPT [-o OUT]",
       "Give each word of a transcript its time in a recording.",
       "TRANSCRIPT is plain text, or subtitles to time anew. Its spelling and punctuation are kept. A word "
       "that the\n"
       "model did not hear is put between its neighbours, with a probability of 0. Standard output gets JSON "
       "Lines.\n\n"
       "  zoo align asr.whisper_base talk.mp3 talk.txt -o talk.srt",
       {{"output", "OUT", "The file to write, in any format of zoo predict (also -o)."},
        ending,
        redo,
        config,
        {"json", "", "Write JSON Lines, unless OUT names another format, and say what was read."},
        plugin_dir},
       true},
      {"serve",
       "[NAME=]MODEL...",
       "Answer predictions over HTTP.",
       "POST /predict takes the inputs of zoo predict as JSON, and / is a page to try it. With several "
       "models,\n"
       "a request names one as 'model'. A setting goes to the models that have it, and --NAME:KEY to one "
       "alone.\n\n"
       "  zoo serve asr.whisper_tiny\n  curl localhost:8000/predict -F audio=@talk.mp3",
       {{"host", "ADDRESS", "Listen here, in place of 127.0.0.1. Any but a loopback address needs a token."},
        {"port", "N", "In place of 8000; 0 takes any free one."},
        {"token", "TOKEN", "Require this bearer token. ZOO_TOKEN keeps it out of the list of processes."},
        {"allow-host", "NAME", "Answer to this name too, as behind a proxy. May be repeated.", true},
        {"allow-origin", "ORIGIN", "Let this site's pages call the server. May be repeated.", true},
        {"replicas", "N", "Answer with N sessions of each model, which share its weights and the threads."},
        {"queue", "N", "Answer 503 while this many requests wait for a model, in place of 256."},
        {"max-body", "SIZE", "Answer 413 beyond this, in place of 32M."},
        {"timeout", "TIME", "Drop a client that takes longer to send or to read, in place of 30s."},
        ensemble,
        config,
        json,
        plugin_dir},
       true},
      {"explain",
       "MODEL INPUT... [-o OUT]...",
       "Show how a model comes to its predictions.",
       "For tables and variants. It takes the inputs of zoo predict, and reports on standard output.\n\n"
       "  zoo explain runs/price test.csv -o masks.csv -o masks.png > importances.csv\n"
       "  zoo explain runs/price test.csv --explain.method shapley -o contributions.csv\n"
       "  zoo explain variant.cnn --reads x.bam --reference ref.fa --regions chr20:10000117 -o site.png",
       {{"output", "OUT",
         "A .png file to draw, or another for a line on each input (also -o). May be repeated.", true},
        ensemble,
        config,
        json,
        plugin_dir},
       true},
      {"export",
       "MODEL -o OUT | NAME INPUT... -o OUT",
       "Write a model whole or for another tool, or the examples that it would train on.",
       "A folder gets a checkpoint that needs no other, with any adapters of trainer.lora merged; or a\n"
       "fine-tuned Whisper, T5 or Marian for transformers. A tabular model becomes an ONNX file. Examples\n"
       "are for variants: they take the inputs of zoo eval, or without labels those of zoo predict.\n\n"
       "  zoo export runs/lora -o merged\n"
       "  zoo export runs/whisper --format huggingface -o my-whisper\n"
       "  zoo export runs/price -o price.onnx\n"
       "  zoo export variant.inception_v3 --reads x.bam --reference ref.fa --truth t.vcf.gz --confident "
       "c.bed \\\n"
       "      -o train.tfrecord.gz@8",
       {{"output", "OUT", "The file, or the new folder, to write (also -o)."},
        {"format", "FORMAT", "Of a folder: zoo, the default, or huggingface."},
        {"original", "MODEL", "The Hugging Face model that it descends from, if its parents have gone."},
        config,
        plugin_dir},
       true},
      {"add",
       "MODEL NAME[:TAG]",
       "Keep a model under a name, which then serves wherever a MODEL does.",
       "It is stored in $XDG_DATA_HOME/zoo/models, where equal files are kept once. The tag defaults to "
       "'latest'.\n\n"
       "  zoo add runs/churn team/churn:v1\n  zoo add team/churn:v1 team/churn:prod --overwrite",
       {{"overwrite", "", "Move the tag from the model that has it, which keeps its digest."},
        json,
        plugin_dir},
       true},
      {"remove",
       "NAME[:TAG|@DIGEST]...",
       "Remove stored models, and free the space of the files that no other needs.",
       "",
       {{"untagged", "", "Also remove all without a tag, as after its move or a pull by digest."},
        json,
        plugin_dir}},
      {"pack",
       "MODEL -o FILE",
       "Write a model as one file, which is itself a MODEL.",
       "  zoo pack runs/churn -o churn.zoo\n  zoo predict churn.zoo new.csv",
       {{"output", "FILE", "The file to write (also -o)."}, json, plugin_dir},
       true},
      {"push",
       "[MODEL] HOST/NAME[:TAG]",
       "Send a model to an OCI registry.",
       "It uses the credentials of 'docker login', and sends only the files that the registry lacks.\n\n"
       "  zoo push team/churn:v1 registry.example.com/team/churn:v1",
       {{"overwrite", "", "Move the tag from the model that has it there."}, plain_http, json, plugin_dir},
       true},
      {"pull",
       "HOST/NAME[:TAG|@DIGEST] [NAME[:TAG]] | MODEL",
       "Fetch a model from an OCI registry, or a pretrained one ahead of time.",
       "It is stored under its whole name, unless a second is given.\n\n"
       "  zoo pull registry.example.com/team/churn:v1 team/churn:v1\n  zoo pull asr.whisper_tiny",
       {{"overwrite", "", "Move the tag from the model that has it here."}, plain_http, json, plugin_dir},
       true},
      {"average",
       "MODEL... -o OUT",
       "Average the weights of checkpoints of one model.",
       "A single run stands for its last/ and all that it keeps in checkpoints/.",
       {{"output", "OUT", "The checkpoint folder to write (also -o)."},
        {"overwrite", "", "Replace the checkpoint in OUT."},
        json,
        plugin_dir},
       true},
      {"report",
       "RUN... | CALLS... [-o PAGE]",
       "Write one HTML page on runs or searches (verdict, curves, plots and settings), or on variant calls.",
       "A RUN may be the folder of zoo tune. The page needs no other file. It holds none of the examples, "
       "unless\n"
       "--examples asks for some. CALLS are VCF or BCF files; with a truth set it shows their accuracy "
       "too.\n\n"
       "  zoo report calls.vcf.gz --reference ref.fa --truth truth.vcf.gz --confident ok.bed -o calls.html",
       {{"output", "PAGE", "In place of RUN/report.html, or otherwise report.html (also -o)."},
        {"examples", "", "Also show a few validation examples: sentences, transcripts or rows."},
        {"no-examples", "", "Read no data at all, and so leave out what is drawn from it too."},
        plugin_dir},
       true},
      {"compare",
       "MODEL MODEL...",
       "Set runs or other models side by side: their scores, and the settings that differ.",
       "It says so if they were not validated on the same data.\n\n  zoo compare runs/*",
       {json, plugin_dir}},
      {"card",
       "MODEL [-o README.md]",
       "Write a model card for Hugging Face's hub.",
       "It names the model's columns and labels, and no file, folder or example.\n\n"
       "  zoo card runs/churn --name team/churn -o README.md",
       {{"output", "FILE", "The file to write, in place of standard output (also -o)."},
        {"name", "NAME", "What to call the model, in place of its preset's name."},
        {"overwrite", "", "Replace FILE."},
        plugin_dir}},
      {"new-plugin",
       "DIR",
       "Write a small model family of your own, ready to build.",
       "It is named after DIR.",
       {plugin_dir}},
      {"complete",
       "-- WORD...",
       "List the ways to finish the last word of a command, for a shell.",
       "To use it: source PREFIX/share/bash-completion/completions/zoo",
       {plugin_dir}},
      {"check",
       "NAME...",
       "Test that a model keeps the host's promises.",
       "On its demo data: the loss falls, saving keeps the predictions, resume is exact, the batch size does "
       "not\n"
       "matter, and a tight memory budget is survived.",
       {json, plugin_dir},
       true},
      {"doctor",
       "",
       "Describe this machine and this zoo, and run a small self-test.",
       "",
       {json, plugin_dir},
       true},
  };
  return all;
}

std::string general_help() {
  std::vector<std::vector<std::string>> rows;
  for (const Command& command : commands()) rows.push_back({command.name, command.summary});
  return cat(
      "zoo trains, evaluates and runs models of many kinds.\n\nusage: zoo COMMAND ...\n\n",
      format_table(rows, "  "),
      "\n'zoo COMMAND --help' tells more, and 'zoo --version' gives the version. To see it work:\n\n"
      "  zoo train tabular.tabnet --demo -o runs/demo\n  zoo predict runs/demo runs/demo/demo/valid.csv\n");
}

std::string help_for(const Command& command) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(command.options.size());
  for (const Option& option : command.options) {
    rows.push_back({cat("--", option.name, ' ', option.value), option.help});
  }
  if (command.computes) {
    const bool takes_data = command.name == "train" || command.name == "eval" || command.name == "predict" ||
                            command.name == "align" || command.name == "serve" || command.name == "tune";
    if (takes_data) {
      rows.push_back({"--SECTION.KEY VALUE", "A setting."});
      rows.push_back({"--batch-size N", command.name == "train" || command.name == "tune"
                                            ? "The same as --trainer.batch_size."
                                            : "Examples computed at once. Results do not depend on it."});
      rows.push_back({"--seed N", "Seeds all chance."});
    }
    for (const Setting& flag : runtime_flags()) rows.push_back({cat("--", flag.key, " VALUE"), flag.help});
  }
  return cat("usage: zoo ", command.name, ' ', command.arguments, "\n\n", command.summary, '\n',
             command.details, command.details.empty() ? "\n" : "\n\n", format_table(rows, "  "));
}

}  // namespace zoo::cli
