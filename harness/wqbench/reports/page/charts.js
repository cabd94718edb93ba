// Draws the charts that html.py packed, for the reader's models and choices.
const MARKS = "●■▲◆▼✚"; // the shapes of figures/base.py
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function add(parent, tag, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
}

const bytes = Uint8Array.from(atob(all("#charts")[0].textContent), (c) => c.charCodeAt(0));
const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const [page, tables] = await new Response(unzipped).json();
const config = { ...page.config, legend: { disable: true } };

function rows(table, state) {
  const names = Object.keys(table);
  const fixed = names.filter((name) => name in state);
  return [...table[names[0]].keys()]
    .filter((i) => fixed.every((name) => table[name][i] === state[name]))
    .map((i) => Object.fromEntries(names.map((name) => [name, table[name][i]])));
}

async function drawPanel(element, panel, state, title) {
  if (state.model || panel.title) add(element, "h4", state.model ?? panel.title);
  if (panel.least_width) element.style.overflowX = "auto";
  if (state.model) add(element.firstChild, "small", panel.title);
  for (const chart of panel.charts) {
    const used = [chart, ...chart.layer].flatMap((part) => part.data?.name ?? []);
    const datasets = Object.fromEntries(used.map((name) => [name, rows(tables[name], state)]));
    if (!datasets[chart.data.name].length) continue;
    const width = Math.max(element.clientWidth, panel.least_width);
    const params = [{ name: "picked", value: page.picked }, { name: "room", value: width }];
    const spec = { ...chart, datasets, params, width, autosize: { type: "fit-x", contains: "padding" } };
    const holder = Object.assign(add(element, "div"), { role: "img", ariaLabel: title });
    await vegaEmbed(holder, spec, { config, actions: false, renderer: "svg" });
  }
  if (!all("div", element).length) add(element, "p", "Nothing to show.").className = "aside";
}

async function drawFigure(element) {
  const { choices, panels } = page.figures[all("figure").indexOf(element)];
  const selects = all("select", element);
  const chosen = Object.fromEntries(choices.map(([name, values], i) => [name, values[selects[i].selectedIndex]]));
  const grid = element.querySelector(".panels");
  grid.style.minHeight = `${grid.offsetHeight}px`; // so that the page does not jump meanwhile
  grid.replaceChildren();
  const placed = panels
    .filter(({ about }) => Object.keys(about).every((name) => (chosen[name] ?? about[name]) === about[name]))
    .flatMap((panel) => (panel.per_model ? page.picked.map((model) => [panel, { model }]) : [[panel]]))
    .map(([panel, model]) => [add(grid, "div"), panel, { ...chosen, ...panel.about, ...model }]);
  for (const each of placed) await drawPanel(...each, element.querySelector("h3").textContent);
  grid.style.minHeight = "";
}

async function draw(figures) {
  document.body.ariaBusy = true;
  for (const figure of figures) await drawFigure(figure);
  document.body.ariaBusy = false;
}

function showPicked() {
  for (const box of all("#picker input")) box.checked = page.picked.includes(box.value);
  for (const key of all("#key")) {
    key.replaceChildren();
    page.picked.forEach((model, i) => {
      const entry = add(key, "span");
      add(entry, "i", MARKS[i]).style.color = page.palette[i];
      entry.append(model);
    });
  }
}

for (const box of all("#picker input")) {
  box.onchange = () => {
    const others = page.picked.filter((model) => model !== box.value);
    page.picked = (box.checked ? [...others, box.value] : others).slice(-page.palette.length);
    showPicked();
    draw(all("#models figure"));
  };
}
for (const select of all("select")) select.onchange = () => draw([select.closest("figure")]);
let drawnAt = innerWidth, pending;
onresize = () => {
  clearTimeout(pending);
  if (innerWidth !== drawnAt) pending = setTimeout(() => ((drawnAt = innerWidth), draw(all("figure"))), 200);
};
showPicked();
draw(all("figure"));
