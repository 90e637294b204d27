// Zoom and search for the flame graph that svg.c writes. Frames come parents first, left to right.
'use strict';
const frames = Array.from(document.querySelectorAll('.frame'), element => ({
	element,
	name: element.querySelector('text').textContent,
	depth: Number(element.dataset.depth),
	start: Number(element.dataset.start),
	size: Number(element.dataset.size),
}));
const frameOf = new Map(frames.map(frame => [frame.element, frame]));
const NARROWEST_LABEL = 24;
const [bar, field, matched, details, reset] =
	['bar', 'search', 'matched', 'details', 'reset'].map(id => document.getElementById(id));
const contains = (outer, inner) =>
	outer.depth <= inner.depth && outer.start <= inner.start && inner.start < outer.start + outer.size;

function zoom(focus) {
	for (const frame of frames) {
		const inside = contains(focus, frame);
		const above = !inside && contains(frame, focus);
		frame.element.classList.toggle('hidden', !inside && !above);
		frame.element.classList.toggle('above', above);
		frame.element.classList.toggle('narrow', inside && innerWidth * frame.size / focus.size < NARROWEST_LABEL);
		frame.element.setAttribute('x', (inside ? 100 * (frame.start - focus.start) / focus.size : 0) + '%');
		frame.element.setAttribute('width', (inside ? 100 * frame.size / focus.size : 100) + '%');
	}
	reset.classList.toggle('hidden', focus === frames[0]);
}

// A match inside another is already part of the total.
function search(text) {
	const wanted = text.toLowerCase();
	let total = 0;
	let end = 0;
	for (const frame of frames) {
		const matches = wanted !== '' && frame.depth > 0 && frame.name.toLowerCase().includes(wanted);
		frame.element.classList.toggle('match', matches);
		if (matches && frame.start >= end) {
			total += frame.size;
			end = frame.start + frame.size;
		}
	}
	matched.textContent = wanted && frames.length ? `matched ${(100 * total / frames[0].size).toFixed(1)}%` : '';
}

const frameAt = event => frameOf.get(event.target.closest('.frame'));
document.addEventListener('click', event => frameAt(event) && zoom(frameAt(event)));
document.addEventListener('mouseover', event => {
	details.textContent = frameAt(event)?.element.querySelector('title').textContent ?? '';
});
document.addEventListener('keydown', event => {
	if (event.key === 'Escape') {
		search(field.value = '');
		zoom(frames[0]);
	} else if (event.key === '/' && event.target !== field) {
		event.preventDefault();
		field.focus();
	}
});
field.addEventListener('input', () => search(field.value));
reset.addEventListener('click', () => zoom(frames[0]));

// A deep graph is taller than the window: start at its root, and keep the bar in sight.
const pinBar = () => bar.setAttribute('transform', `translate(0 ${scrollY})`);
addEventListener('scroll', pinBar);
addEventListener('load', () => {
	if (!frames.length)
		return;
	zoom(frames[0]);
	scrollBy(0, frames[0].element.querySelector('rect').getBoundingClientRect().bottom + 12 - innerHeight);
	pinBar();
});
