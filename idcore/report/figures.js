// Draws a page's figures as they come into view, and saves them as vector files.
const figures = [...document.querySelectorAll("figure")];
const plotOf = figure => figure.querySelector(".plot");
const specOf = figure => JSON.parse(plotOf(figure).dataset.figure);

function draw(figure) {
  if (plotOf(figure).data) return;
  const { data, layout } = specOf(figure);
  Plotly.newPlot(plotOf(figure), data, layout, { displayModeBar: false, responsive: true });
}

function drawAsSeen() {
  const watcher = new IntersectionObserver(
    entries => entries.filter(entry => entry.isIntersecting).forEach(entry => draw(entry.target)),
    { rootMargin: "300px" },
  );
  figures.forEach(figure => watcher.observe(figure));
  addEventListener("beforeprint", () => figures.forEach(draw));
}

// On white, in a font that journals have, and the same size whatever the window's.
function forJournal(figure, format) {
  const { data, layout } = specOf(figure);
  for (const trace of data) if (trace.type == "scattergl") trace.type = "scatter";  // or it is pixels
  layout.font = { ...layout.font, family: "Arial, Helvetica, sans-serif", color: "#000" };
  const width = figure.classList.contains("wide") ? 960 : 600;
  const scale = format == "png" ? 3 : 1;
  return [{ data, layout }, { format, width, height: layout.height, scale }];
}

function saveFigure(figure, format) {
  const [spec, options] = forJournal(figure, format);
  Plotly.downloadImage(spec, { ...options, filename: figure.dataset.name });
}

// `tell` shows how far it is.
async function saveAll(tell) {
  const files = new Map(), legends = [];
  for (const figure of figures) {
    tell(`Drawing ${files.size + 1} of ${figures.length}`);
    const [spec, options] = forJournal(figure, "svg");
    const name = `${figure.dataset.name}.svg`;
    files.set(name, await Plotly.toImage(spec, { ...options, imageDataOnly: true }));
    legends.push(`${name}\n${figure.dataset.legend}\n`);
  }
  files.set("legends.txt", legends.join("\n"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(zipped(files));
  link.download = "figures.zip";
  link.click();
  tell(`Saved ${figures.length} figures in figures.zip.`);
}

// A ZIP archive of texts by name, without compression.
function zipped(files) {
  const utf8 = new TextEncoder(), parts = [], directory = [];
  const short = n => [n & 255, (n >>> 8) & 255], long = n => [...short(n), ...short(n >>> 16)];
  const VERSION = short(20), NAMES_IN_UTF8 = short(0x800), STORED = short(0), YEAR_1980 = long(33 << 16);
  let offset = 0;
  for (const [title, text] of files) {
    const name = utf8.encode(title), content = utf8.encode(text), size = long(content.length);
    const facts = [
      ...VERSION, ...NAMES_IN_UTF8, ...STORED, ...YEAR_1980, ...long(crc32(content)), ...size, ...size,
      ...short(name.length), ...short(0),
    ];
    const header = Uint8Array.from([...long(0x04034b50), ...facts, ...name]);
    directory.push(...long(0x02014b50), ...VERSION, ...facts, ...Array(10).fill(0), ...long(offset), ...name);
    parts.push(header, content);
    offset += header.length + content.length;
  }
  const count = short(files.size);
  const end = [...long(0x06054b50), ...long(0), ...count, ...count, ...long(directory.length), ...long(offset), 0, 0];
  return new Blob([...parts, Uint8Array.from([...directory, ...end])], { type: "application/zip" });
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}
