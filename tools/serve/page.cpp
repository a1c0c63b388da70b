#include "tools/serve/page.h"

namespace zoo::serve {

// Whatever comes from the model or the user goes in as textContent, never as markup.
const std::string_view trial_page = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>zoo</title>
<style>
  :root { color-scheme: light dark; }
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem; }
  label, textarea { display: block; box-sizing: border-box; width: 100%; margin: .5rem 0; }
  [hidden] { display: none; }
  pre { white-space: pre-wrap; overflow-wrap: anywhere; }
  #columns { margin-bottom: .5rem; overflow-wrap: anywhere; }
  #columns ul { columns: 14rem; }
  #notes { color: #c2410c; }
</style>
<h1 id="model">zoo</h1>
<form id="form">
  <label id="secret" hidden>Token <input id="token" type="password"></label>
  <label id="several" hidden>Model <select id="choice"></select></label>
  <div id="inputs"></div>
  <button id="go">Predict</button>
</form>
<pre id="notes" role="alert"></pre>
<pre id="answer" aria-live="polite"></pre>
<script>
const byId = id => document.getElementById(id);
const add = (parent, tag, more) => parent.appendChild(Object.assign(document.createElement(tag), more));
const fields = [];
let models = [];
let schemas = [];
const authorization = () => byId("token").value ? {Authorization: "Bearer " + byId("token").value} : {};
async function learnOfModel() {
  const health = await (await fetch("health", {headers: authorization()})).json();
  byId("secret").hidden = !health.needs_token;
  if (!health.inputs) return;
  schemas = (await (await fetch("v1/models", {headers: authorization()})).json()).data ?? schemas;
  if (models.length) return;
  models = health.models ?? [health];
  for (const model of models) add(byId("choice"), "option", {textContent: model.model, value: model.model});
  byId("several").hidden = models.length < 2;
  showInputs();
}

function showInputs() {
  const model = models[byId("choice").selectedIndex];
  byId("model").textContent = model.model;
  byId("inputs").replaceChildren();
  fields.length = 0;
  for (const input of model.inputs) {
    const label = add(byId("inputs"), "label", {textContent: input.name + (input.is_text ? ": type it, or choose a file" : " ")});
    const text = input.is_text && add(label, "textarea", {rows: 6});
    fields.push([input.name, text, add(label, "input", {type: "file"})]);
    const schema = schemas[byId("choice").selectedIndex]?.inputs.find(field => field.name == input.name);
    if (schema?.type == "struct" && schema.fields) showColumns(schema.fields, text);
  }
}

function showColumns(columns, text) {
  const cell = name => /[",\n]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name;
  text.value = columns.map(column => cell(column.name)).join(",") + "\n";
  const details = add(byId("inputs"), "details", {id: "columns", open: columns.length <= 30});
  add(details, "summary", {textContent: `The model's ${columns.length == 1 ? "column" : columns.length + " columns"}, as CSV or JSON`});
  const list = add(details, "ul");
  for (const {name, type} of columns) add(list, "li", {textContent: `${name} (${type == "real" ? "number" : "text"})`});
}
learnOfModel();
byId("token").oninput = learnOfModel;
byId("choice").onchange = showInputs;
byId("form").onsubmit = async event => {
  event.preventDefault();
  const body = new FormData();
  if (models.length > 1) body.append("model", byId("choice").value);
  for (const [name, text, file] of fields) {
    if (file.files.length || text.value) body.append(name, file.files[0] ?? text.value);
  }
  byId("go").disabled = true;
  try {
    const result = await (await fetch("predict", {method: "POST", body, headers: authorization()})).json();
    byId("notes").textContent = result.message ?? result.warnings.join("\n");
    const lines = (result.predictions ?? []).map(line => line.text ?? JSON.stringify(line));
    byId("answer").textContent = result.output ?? lines.join("\n");
  } catch (error) {
    byId("notes").textContent = error;
  }
  byId("go").disabled = false;
};
</script>
</html>
)html";

}  // namespace zoo::serve
