/* The labels of a Prometheus series. Traced text stays text in them, and cannot end a label or a line. */
#pragma once

#include "engine/results/store.h"

/* Appends `name="value"`. */
void metric_label_append(GString *labels, const char *name, const char *value);
/* Appends a comma and a label for each of a group's values, named after the text that asked for it. */
void metric_labels_append_key(GString *labels, const GroupKey *key);
