// Uses the page as a person would, and leaves what it saw in #seen.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const press = (selector, text) => all(selector).find((it) => it.textContent.startsWith(text)).click();
  const numberIn = (text) => Number(text.replace("−", "-").replaceAll(",", ""));
  const names = () => all("#table tbody td:first-child").map((cell) => cell.lastChild.textContent);
  const search = (text) => {
    const box = document.getElementById("search");
    box.value = text;
    box.dispatchEvent(new Event("input"));
    return names();
  };
  const canvas = document.getElementById("treemap");
  const pointAt = (type, x, y) => {
    const { left, top } = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new MouseEvent(type, { clientX: left + x, clientY: top + y }));
  };
  // Moves the mouse over the treemap until the tooltip has this name, and clicks.
  const clickTile = (name) => {
    for (let y = 3; y < canvas.clientHeight; y += 12) {
      for (let x = 3; x < canvas.clientWidth; x += 12) {
        pointAt("mousemove", x, y);
        if (document.querySelector("#tooltip .name")?.textContent === name) return pointAt("click", x, y);
      }
    }
  };

  const seen = { abridged: abridged(`a<b<c>, ${"d".repeat(60)}>::operator->(e<f>)`) };
  addEventListener("error", (event) => (seen.error = event.message));
  try {
    seen.totals = all("#headline")[0].lastChild.textContent.match(/[\d,]+/g).map(numberIn);
    const firstChange = () => numberIn(all("#table tbody td")[4].textContent);
    seen.firstChanges = [firstChange()];
    press("#table th button", "Change");
    seen.firstChanges.push(firstChange());
    seen.rowCounts = [names().length];
    press("#table button", "Show more");
    seen.rowCounts.push(names().length);
    seen.found = search("B1_3 part1");
    seen.foundEscapes = search("[2J");
    seen.foundMarkup = search("<img");
    search("");

    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    seen.paintedShare = pixels.filter((value, index) => index % 4 === 3 && value > 0).length / (pixels.length / 4);
    const children = [9000, 700, 300, ...Array(100).fill(0.01)].map((area) => ({ area, stock: area, auspex: 0 }));
    const misfit = ([node, [, , width, height]]) => Math.abs(node.area - width * height);
    seen.areaError = Math.max(...layOut({ area: 10001, children }, [0, 0, 137, 73]).map(misfit));
    clickTile("part1.c");
    seen.zoomed = all("#path button").map((button) => button.textContent);
    clickTile("b1_3");
    seen.clickedTile = all("#details h3")[0].textContent;
    seen.verdictOnCall = all(".decision").find((it) => it.textContent.includes("call to often3")).children[1].textContent;

    for (const tab of ["Files", "Sections", "Regressions", "Decisions"]) press("#tabs button", tab);
    search("<img inline against");
    all("#table tbody tr")[0].click();
    seen.details = all("#details")[0].textContent;

    const points = all("#training circle");
    const heights = points.map((point) => Number(point.getAttribute("cy")));
    seen.curve = {
      highestFirst: [...heights.keys()].sort((one, other) => heights[one] - heights[other]),
      kept: points.findIndex((point) => point.matches(".kept")),
    };
    seen.injected = all("img, b").length;
    seen.title = document.title;
  } catch (error) {
    seen.error = error.stack;
  }
  const asAscii = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(seen).replace(/[^ -~]|[<>&]/g, asAscii);
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: text }));
}
