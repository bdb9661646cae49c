package query

// A TrainingReport says how the training of a neural model or a classifier went.
type TrainingReport struct {
	// Epochs is how many epochs were run. It is 0 for a classifier.
	Epochs int `json:"epochs"`
	// Classes is the number of different labels that were learned.
	Classes int `json:"classes"`
	// TrainingNodes is the number of labelled nodes that it learned from.
	TrainingNodes int `json:"training_nodes"`
	// ValidationNodes is the number of nodes on which Accuracy was measured.
	ValidationNodes int `json:"validation_nodes"`
	// HeldOut is set if the validation nodes were taken from the training nodes, and not from the split val.
	HeldOut bool `json:"held_out"`
	// Accuracy is the micro-F1 on the validation nodes, from 0 to 1. For single labels that is the share that are right.
	Accuracy float64 `json:"accuracy"`

	// Positive is the rarer label, if there are two and the validation nodes have both. The next two measure, from 0 to
	// 1, how well its probability ranks them. They say more than Accuracy does if it is rare.
	Positive string `json:"positive,omitempty"`
	// ROCAUC is the chance that a node with that label ranks above one without.
	ROCAUC float64 `json:"roc_auc,omitempty"`
	// AveragePrecision is the area under the curve of precision against recall. Guessing scores the label's frequency.
	AveragePrecision float64 `json:"average_precision,omitempty"`
}
