/* Pieces that several views draw. */
#pragma once

#include "engine/export/units.h"
#include "tui/core/view.h"

/* "dict.c:521", or else the module; NULL if neither is known. The caller frees it. */
char *describe_place(const char *file, uint32_t line, const char *module);
/* "last 2 s" or "since start", for a caption; nothing for a range, which every title gives. */
void draw_window(const Pane *pane, Pen *pen);
/* A name that does not fit loses its outer scopes first: `…Panel::onToggle`. */
void draw_scoped_name(Pen *pen, Style style, const char *name, const Filter *filter);
/* A function's name in a caption, cut so that what follows has room. */
void draw_caption_name(Pen *pen, const char *name);
/* The same for a probe, with its condition, or with the group that the pane is narrowed to. */
void draw_caption_probe(const Pane *pane, Pen *pen, const Probe *probe);
/* A point's name, and the groups and the condition of its probe, which may be NULL. */
void draw_probe_name(Pen *pen, Style style, const char *name, const Probe *probe, const Filter *filter);
/* For a row: that or, if the pane is narrowed to one of the probe's groups, the group. */
void draw_probe_or_group(const Pane *pane, Pen *pen, Style style, const Probe *probe);
uint64_t count_open_spans(const Probe *probe);
int probe_name_width(const Probe *probe);
/* GRAPH_HIST if the user has asked for that and the selected probe has a value; otherwise GRAPH_STACKS. */
GraphKind stacks_graph_kind(const Pane *pane);
/* For a caption: the value that stacks are weighed by, if they are. The probe may be NULL. */
void draw_weight(Pen *pen, GraphKind kind, const Probe *probe);
/* units_count() with a sign: at most 6 columns. */
Figure signed_count(int64_t number);
/* For the caption of a view that follows its last row: whether it does just now. */
void draw_following(const Pane *pane, Pen *pen);
/* In the last interval or, for results that are final, over all of their time. */
Figure calls_per_second(const Pane *pane, const Probe *probe, uint64_t total, uint64_t recent);
/* What that goes by, for sorting. */
double calls_rate(const Pane *pane, const Probe *probe, double total, double recent);
/* A column of changes sorts by this: the factor of growth, with what is new first. */
double change_factor(double before, double now);
/* NULL if there is no baseline, or if that lacks the probe. */
const Probe *find_in_baseline(const Pane *pane, const Probe *probe);
/* By how much a figure has grown or shrunk since the baseline, where less is better. */
void draw_change(const TableRow *row, size_t column, double before, double now);
/* For a share of one CPU. */
Style cost_style(double cost);
Style notice_style(NoticeLevel level);
Style frame_style(const Frame *frame);

/* The hint for a pane that is empty in a range of the history; NULL if it shows none. */
char *explain_range(const Pane *pane, const char *missing);
/* Why nothing is being measured at all, as a hint for an empty pane; NULL if that is not the cause. */
char *explain_idle(const Pane *pane);
