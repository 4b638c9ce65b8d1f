// Folders, files and symbols as nested rectangles. It lays out only what is large enough to see.

const HEADING = 17;
const SMALLEST_AREA = 14;
const [SMALLER, SAME, LARGER] = [[84, 156, 228], [226, 230, 236], [243, 140, 70]];

// `share` runs from -1 for all gone to 1 for all new. The root spreads out the usual small changes.
function shade(share) {
  const end = share < 0 ? SMALLER : LARGER;
  const mix = Math.sqrt(Math.abs(share));
  return `rgb(${SAME.map((channel, index) => Math.round(channel + (end[index] - channel) * mix))})`;
}

// A tile has room for a function's own name, but not for its scope, types and parameters.
function tileName({ name, symbol }) {
  if (symbol?.mangled === name || symbol?.kind !== "function") return name;
  const plain = abridged(name, 0).replaceAll("<…>", "").replaceAll("(anonymous namespace)", "");
  return plain.split(/(?<!operator)\(/)[0].split(/::|(?<!operator) /).at(-1) || name;
}

function buildTree(rows) {
  const branch = (name) => ({ name, children: [], folders: new Map() });
  const root = branch("All");
  const files = new Map();
  const descend = (node, name) => {
    if (!node.folders.has(name)) node.children.push(node.folders.set(name, branch(name)).get(name));
    return node.folders.get(name);
  };
  for (const symbol of rows) {
    const { name, file, stock, auspex } = symbol;
    if (!files.has(file)) files.set(file, file.split("/").filter(Boolean).reduce(descend, root));
    const area = Math.max(stock, auspex);
    if (area > 0) files.get(file).children.push({ name, stock, auspex, area, symbol });
  }
  const finish = (node) => {
    if (!node.children) return;
    while (node !== root && node.children.length === 1 && node.children[0].children) {
      const [only] = node.children;
      Object.assign(node, { name: `${node.name}/${only.name}`, children: only.children });
    }
    node.stock = node.auspex = node.area = 0;
    for (const child of node.children) {
      child.parent = node;
      finish(child);
      node.stock += child.stock;
      node.auspex += child.auspex;
      node.area += child.area;
    }
    node.children = node.children.filter((child) => child.area > 0).sort((a, b) => b.area - a.area);
  };
  finish(root);
  return root;
}

// Squarified: a strip along the shorter side takes children for as long as that makes them squarer.
// Children too small to see share the last box, as a branch of their own.
function layOut(node, [x, y, width, height]) {
  const { children } = node;
  const scale = (width * height) / node.area;
  const boxes = [];
  let start = 0;
  while (start < children.length) {
    if (children[start].area * scale < SMALLEST_AREA) {
      boxes.push([(node.rests ??= [])[start] ??= restOf(node, start), [x, y, width, height]]);
      break;
    }
    const side = Math.min(width, height);
    const worst = (sum, last) => {
      const depth = (sum * scale) / side;
      return Math.max((children[start].area * scale) / depth ** 2, depth ** 2 / (last.area * scale));
    };
    let end = start + 1, sum = children[start].area;
    while (end < children.length && worst(sum + children[end].area, children[end]) <= worst(sum, children[end - 1])) {
      sum += children[end++].area;
    }
    const depth = (sum * scale) / side;
    let along = 0;
    for (const child of children.slice(start, end)) {
      const length = (child.area * scale) / depth;
      boxes.push([child, width < height ? [x + along, y, length, depth] : [x, y + along, depth, length]]);
      along += length;
    }
    if (width < height) [y, height] = [y + depth, height - depth];
    else [x, width] = [x + depth, width - depth];
    start = end;
  }
  return boxes;
}

function restOf(parent, start) {
  const children = parent.children.slice(start);
  const sum = (key) => children.reduce((total, child) => total + child[key], 0);
  const sums = { stock: sum("stock"), auspex: sum("auspex"), area: sum("area") };
  return { name: `${count(children.length)} smaller`, parent, children, isRest: true, ...sums };
}

class Treemap {
  constructor(canvas, rows, choose) {
    Object.assign(this, { canvas, top: buildTree(rows), boxes: [] });
    canvas.onclick = (event) => {
      const node = this.nodeAt(event);
      if (node?.symbol) choose(node.symbol);
      else if (node) this.zoom(node);
    };
    canvas.onmousemove = (event) => this.describe(this.nodeAt(event), event);
    canvas.onmouseleave = () => this.describe(null);
    byId("legend").querySelector("i").style.background =
      `linear-gradient(90deg, ${[-1, -0.5, 0, 0.5, 1].map(shade)})`;
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  zoom(node) {
    this.top = node;
    this.describe(null);
    this.draw();
  }

  nodeAt({ offsetX, offsetY }) {
    const holds = ([, [x, y, width, height]]) =>
      offsetX >= x && offsetX < x + width && offsetY >= y && offsetY < y + height;
    return this.boxes.findLast(holds)?.[0];
  }

  describe(node, event) {
    const tooltip = byId("tooltip");
    tooltip.hidden = !node;
    if (!node) return;
    const sizes = `${count(node.stock)} → ${count(node.auspex)} bytes, `;
    fill(tooltip, make("div", { class: "name" }, abridged(node.name).slice(0, 300)), sizes, changeText(change(node)));
    const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
    Object.assign(tooltip.style, { left: `${Math.max(left, 0)}px`, top: `${event.clientY + 18}px` });
  }

  draw() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.font = style.fontFamily;
    this.boxes = [];
    this.drawChildren(this.top, [0, 0, width, height]);

    const path = [];
    for (let node = this.top; node; node = node.parent) path.unshift(node);
    fill(byId("path"), path.map((node) => make("button", { click: () => this.zoom(node) }, node.name)));
  }

  drawChildren(node, box) {
    for (const [child, place] of layOut(node, box)) {
      const [x, y, width, height] = place;
      this.boxes.push([child, place]);
      if (child.children && !child.isRest && width > 44 && height > 2 * HEADING) {
        this.pen.fillStyle = this.colour("wash");
        this.pen.fillRect(x, y, width - 2, HEADING);
        this.label(child.name, x, y, width - 2, this.colour("ink"), 600);
        this.drawChildren(child, [x, y + HEADING, width - 2, height - HEADING - 2]);
      } else {
        this.drawTile(child, place);
      }
    }
  }

  drawTile(node, box) {
    const { pen } = this;
    const [x, y] = box.map(Math.round);
    const [width, height] = [Math.round(box[0] + box[2]) - x - 1, Math.round(box[1] + box[3]) - y - 1];
    pen.globalAlpha = !this.matches || this.hasMatch(node) ? 1 : 0.15;
    pen.fillStyle = shade(change(node) / Math.max(node.stock, node.auspex));
    pen.fillRect(x, y, Math.max(width, 1), Math.max(height, 1));
    if (width > 40 && height > HEADING - 2) this.label(tileName(node), x, y, width, "#14202e", 400);
    if (width > 44 && height > 2 * HEADING) this.label(signed(change(node)), x, y + 14, width, "#33445a", 400);
    pen.globalAlpha = 1;
    if (node.symbol && node.symbol === this.chosen) {
      Object.assign(pen, { strokeStyle: "#14202e", lineWidth: 2 });
      pen.strokeRect(x + 1, y + 1, width - 2, height - 2);
    }
  }

  hasMatch(node) {
    return node.symbol ? this.matches(symbolTexts(node.symbol)) : node.children.some((it) => this.hasMatch(it));
  }

  label(name, x, y, width, colour, weight) {
    const { pen } = this;
    Object.assign(pen, { fillStyle: colour, font: `${weight} 11px ${this.font}` });
    const whole = visible(name.slice(0, 200));
    let text = whole;
    for (let kept = Math.min(whole.length, Math.floor(width / 4)); kept > 0; kept--) {
      if (pen.measureText(text).width <= width - 6) break;
      text = `${whole.slice(0, kept)}…`;
    }
    pen.fillText(text, x + 4, y + 12);
  }
}
