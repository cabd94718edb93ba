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

// Each picked model holds the slot of one colour and shape. A number stands in a free slot.
const slots = page.palette.map((_, slot) => page.picked[slot] ?? slot);
const lastSlot = new Map(page.picked.map((model, slot) => [model, slot]));
const isModel = (held) => typeof held === "string";
const picked = () => slots.filter(isModel);
const key = () => picked().map((model) => [MARKS[slots.indexOf(model) % MARKS.length], model, page.palette[slots.indexOf(model)]]);
const about = (figure) => page.figures[all("figure").indexOf(figure)];

function rows(table, state) {
  const names = Object.keys(table);
  const fixed = names.filter((name) => name in state);
  return [...table[names[0]].keys()]
    .filter((i) => fixed.every((name) => table[name][i] === state[name]))
    .map((i) => Object.fromEntries(names.map((name) => [name, table[name][i]])));
}

// A chart that scrolls sideways gets a copy of its axis of names, which stays in view.
function pinNames(holder, width) {
  const chart = holder.querySelector("svg");
  const names = chart.cloneNode(true);
  names.removeAttribute("viewBox");
  names.setAttribute("width", width);
  names.classList.add("pinned");
  names.style.marginRight = `${-width}px`;
  holder.classList.add("scrolling");
  chart.before(names);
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
    const params = [{ name: "picked", value: slots.map((held) => (isModel(held) ? held : `\n${held}`)) }, { name: "room", value: width }];
    const spec = { ...chart, datasets, params, width, autosize: { type: "fit-x", contains: "padding" } };
    const holder = Object.assign(add(element, "div"), { role: "img", ariaLabel: title });
    const { view } = await vegaEmbed(holder, spec, { config, actions: false, renderer: "svg" });
    if (width > element.clientWidth) pinNames(holder, view.origin()[0] + view.padding().left);
  }
  if (!all("div", element).length) add(element, "p", "Nothing to show.").className = "aside";
}

// What the reader chose. A horizon that the chosen target lacks gives way to one that it has.
function chosenIn(figure) {
  const { choices, horizons } = about(figure);
  const chosen = {};
  all("select", figure).forEach((select, i) => {
    const [name, values] = choices[i];
    const offered = (name === "horizon" && new Map(horizons).get(chosen.target)) || values;
    values.forEach((value, k) => (select.options[k].disabled = !offered.includes(value)));
    if (select.selectedOptions[0].disabled) select.selectedIndex = values.indexOf(offered[0]);
    chosen[name] = values[select.selectedIndex];
  });
  return chosen;
}

async function drawFigure(element) {
  const { panels } = about(element);
  const chosen = chosenIn(element);
  const grid = element.querySelector(".panels");
  grid.style.minHeight = `${grid.offsetHeight}px`; // so that the page does not jump meanwhile
  grid.replaceChildren();
  const placed = panels
    .filter((panel) => Object.entries(panel.about).every(([name, value]) => (chosen[name] ?? value) === value))
    .flatMap((panel) => (panel.per_model ? picked().map((model) => [panel, { model }]) : [[panel]]))
    .map(([panel, model]) => [add(grid, "div"), panel, { ...chosen, ...panel.about, ...model }]);
  for (const each of placed) await drawPanel(...each, element.querySelector("h3").textContent);
  grid.style.minHeight = "";
}

// One drawing at a time, so that quick clicks cannot mix their panels.
const outdated = new Set();
let queue = Promise.resolve(), waiting = 0;
function draw(figures) {
  for (const figure of figures) outdated.add(figure);
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(async () => {
      for (const figure of figures) {
        await new Promise((resume) => setTimeout(resume)); // so that the page can be read meanwhile
        if (outdated.delete(figure)) await drawFigure(figure);
      }
    })
    .catch(reportError)
    .then(() => (document.body.ariaBusy = --waiting > 0));
}

function showPicked() {
  const full = slots.every(isModel) && all("#picker input").length > slots.length;
  for (const box of all("#picker input")) {
    box.checked = slots.includes(box.value);
    box.disabled = full && !box.checked;
  }
  for (const notice of all("#full")) notice.hidden = !full;
  for (const shown of all("#key")) {
    shown.replaceChildren();
    for (const [mark, model, colour] of key()) {
      const entry = add(shown, "span");
      add(entry, "i", mark).style.color = colour;
      entry.append(model);
    }
  }
}

// A model gets back the colour that it had, and a newcomer one that no model has had, if they are free.
function pick(model) {
  const free = slots.filter((held) => !isModel(held));
  const unused = free.filter((slot) => ![...lastSlot.values()].includes(slot));
  const slot = free.includes(lastSlot.get(model)) ? lastSlot.get(model) : (unused[0] ?? free[0]);
  slots[slot] = model;
  lastSlot.set(model, slot);
}

for (const box of all("#picker input")) {
  box.onchange = () => {
    if (box.checked) pick(box.value);
    else slots[lastSlot.get(box.value)] = lastSlot.get(box.value);
    showPicked();
    draw(all("#models figure"));
  };
}
for (const figure of all("figure")) {
  for (const select of all("select", figure)) select.onchange = () => draw([figure]);
  for (const button of all(".save button", figure)) {
    const { file, keyed } = about(figure);
    const lines = () => (keyed ? key().map(([mark, model, colour]) => [`${mark} ${model}`, colour]) : []);
    button.onclick = () => queue.then(() => save(figure, lines(), file, button.value));
  }
}
let drawnAt = innerWidth, pending;
onresize = () => {
  clearTimeout(pending);
  if (innerWidth !== drawnAt) pending = setTimeout(() => ((drawnAt = innerWidth), draw(all("figure"))), 200);
};
showPicked();
draw(all("figure"));
