import { markup } from "./markup.js";

export const STYLE = markup`
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f6f8fa; --text: #1f2328; --faint: #59636e; --rule: #d1d9e0;
  --link: #0969da; --mended: #1a7f37; --open: #9a6700; --step: #fff8c5; --added: #dafbe1; --removed: #ffebe9;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1117; --panel: #151b23; --text: #e6edf3; --faint: #9198a1; --rule: #3d444d;
    --link: #4493f8; --mended: #3fb950; --open: #d29922; --step: #2e2612; --added: #12261e; --removed: #2d1518;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 62rem; margin: 0 auto; padding: 2rem 1rem 4rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 1.7rem; }
h2 { margin: 2.2rem 0 0.7rem; font-size: 1.2rem; }
h3 { margin: 0.4rem 0; font-size: 1.05rem; }
h4 { margin: 1rem 0 0.3rem; font-size: 0.9rem; }
p, ul { margin: 0.3rem 0; }
code, .listing { font-family: ui-monospace, Menlo, Consolas, monospace; font-size: 0.88em; }
.faint, dt, .axis, .legend { color: var(--faint); }
a { color: var(--link); }
summary { margin-top: 0.5rem; cursor: pointer; }
.mended, .caught { --state: var(--mended); }
.removed { --state: var(--faint); }
.open, .missed { --state: var(--open); }

dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(10rem, 1fr)); gap: 0.7rem; margin: 1.4rem 0 0.8rem; }
dl div { padding: 0.7rem 1rem; border-radius: 8px; background: var(--panel); }
dd { margin: 0; font-size: 1.7rem; font-weight: 600; }

.timeline { padding: 0.6rem 1.2rem 0.6rem 0.8rem; border: 1px solid var(--rule); border-radius: 8px; font-size: 0.85rem; }
.lane { display: grid; grid-template-columns: 32% 1fr; gap: 1rem; align-items: center; color: inherit; text-decoration: none; }
a.lane:hover { background: var(--panel); }
.label { padding: 0.15rem 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.track { position: relative; height: 10px; }
.track > * { position: absolute; top: 0; bottom: 0; }
.track i { width: 1px; background: var(--faint); }
.bar { margin: 0 -5px; border-radius: 5px; background: var(--state); }
.bar.open { border-radius: 5px 0 0 5px; }
.axis { display: flex; justify-content: space-between; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.2rem; font-size: 0.85rem; }
.legend span::before { content: "● "; color: var(--state); }

article { margin: 1rem 0; padding: 1rem 1.2rem; border: 1px solid var(--rule); border-radius: 8px; }
.bug { margin: 0.6rem 0; padding: 0.5rem 1.2rem 0.7rem; }
.bug .state { font-size: 0.9rem; white-space: nowrap; }
article:target { border-color: var(--text); }
.state { margin-left: 0.5rem; color: var(--state); font-weight: 600; }
.listing { overflow-x: auto; border-radius: 6px; background: var(--panel); tab-size: 4; }
.listing table { min-width: 100%; border-collapse: collapse; }
.listing td { padding: 0 0.6rem; white-space: pre; }
.listing .number { width: 1%; color: var(--faint); text-align: right; user-select: none; }
.listing .step, .listing .note { background: var(--step); }
.listing .note td { padding-bottom: 0.2rem; font-family: system-ui, sans-serif; font-weight: 600; white-space: normal; }
.listing .gap td { border-top: 1px dashed var(--faint); }
.listing .header { color: var(--faint); }
.listing .added { background: var(--added); }
.listing .removed { background: var(--removed); }
`;
