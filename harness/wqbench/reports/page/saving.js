// Saves a figure as the reader has it now: its panels, with its title, choices and key.
const SVG = "http://www.w3.org/2000/svg";
const MARGIN = 16, LINE = 20, PIXELS_PER_POINT = 2;

function addSvg(parent, tag, attributes, textContent = "") {
  const made = Object.assign(document.createElementNS(SVG, tag), { textContent });
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return parent ? parent.appendChild(made) : made;
}

// `key` holds a text and a colour for each model.
function pictureOf(figure, key) {
  const picture = addSvg(null, "svg", { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12 });
  addSvg(picture, "rect", { width: "100%", height: "100%", fill: "white" });
  const choices = [...figure.querySelectorAll(".choice")].map(
    (label) => [`${label.firstChild.textContent.trim()}: ${label.querySelector("select").selectedOptions[0].text}`],
  );
  const title = figure.querySelector("h3").textContent;
  addSvg(picture, "text", { x: MARGIN, y: MARGIN + 12, "font-size": 15, "font-weight": "bold" }, title);
  let top = MARGIN + LINE + 12;
  for (const [text, fill = "#55616e"] of [...choices, ...key]) {
    addSvg(picture, "text", { x: MARGIN, y: top, fill }, text);
    top += LINE;
  }

  const grid = figure.querySelector(".panels").getBoundingClientRect();
  let width = grid.width + 2 * MARGIN;
  for (const panel of figure.querySelectorAll(".panels > div")) {
    const x = MARGIN + panel.getBoundingClientRect().left - grid.left;
    const y = (part) => top + part.getBoundingClientRect().top - grid.top;
    for (const heading of panel.querySelectorAll("h4")) {
      [...heading.childNodes].forEach((line, i) => {
        const style = { "font-weight": i ? "normal" : "bold" };
        addSvg(picture, "text", { x, y: y(heading) + 14 + i * 18, ...style }, line.textContent);
      });
    }
    for (const chart of panel.querySelectorAll("svg:not(.pinned)")) {
      addSvg(picture, "g", { transform: `translate(${x} ${y(chart)})` }).append(chart.cloneNode(true));
      width = Math.max(width, x + chart.width.baseVal.value + MARGIN);
    }
  }
  picture.setAttribute("width", Math.ceil(width));
  picture.setAttribute("height", Math.ceil(top + grid.height + MARGIN));
  return picture;
}

async function asPng(svgText) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svgText)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PIXELS_PER_POINT, image.height * PIXELS_PER_POINT);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

async function save(figure, key, name, kind) {
  const text = new XMLSerializer().serializeToString(pictureOf(figure, key));
  const file = kind === "png" ? await asPng(text) : new Blob([text], { type: "image/svg+xml" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${name}.${kind}` }).click();
}
