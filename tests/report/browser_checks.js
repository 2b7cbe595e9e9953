// Appended to a report by test_browser.c. Replaces the page with one line for each observation.
addEventListener("load", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const section = document.querySelector("#summary ~ .tables");
  const headings = [...section.querySelector("thead tr").cells];
  const sizeHeading = headings.find((heading) => heading.textContent === "Size");
  const listSizes = () => [...new Set([...section.querySelector("tbody").rows]
    .filter((row) => !row.hidden).map((row) => row.cells[sizeHeading.cellIndex].textContent))];
  const lines = [
    `width ${innerWidth}`,
    `overflowing ${[document.documentElement, ...document.querySelectorAll(".scroll, .picture")]
      .filter((element) => element.scrollWidth > element.clientWidth).length}`,
    `broken images ${[...document.images].filter((image) => image.naturalWidth === 0).length}`,
    `has images ${document.images.length > 0}`,
    `requests ${performance.getEntriesByType("resource").length}`,
    `has constant column ${headings.some((heading) => heading.textContent === "Runs")}`,
  ];
  sizeHeading.click();
  lines.push(`ascending ${listSizes()}`);
  sizeHeading.click();
  lines.push(`descending ${listSizes()}`);
  const filter = section.querySelector("input");
  filter.value = "LONG 77";
  filter.dispatchEvent(new Event("input"));
  lines.push(`filtered ${listSizes()}`);
  document.body.textContent = `${lines.join(";\n")};`;
});
