package rules

// Why a send or a claim is safe.
const (
	NothingReached     Code = "nothing_reached"
	NoEarlierEffect    Code = "no_earlier_effect"
	CannotRepeat       Code = "cannot_repeat"
	KeyProtects        Code = "key_protects"
	CheckFoundNothing  Code = "check_found_nothing"
	FindingStandsIn    Code = "finding_stands_in"
	SentIfProvedAbsent Code = "sent_if_proved_absent"
	ReleasesClaim      Code = "releases_claim"
)

// What stands against a send or a claim.
const (
	PayloadErased          Code = "payload_erased"
	CleanupApproved        Code = "cleanup_approved"
	UndoCouldHit           Code = "undo_could_hit"
	WasUndone              Code = "was_undone"
	WasReplaced            Code = "was_replaced"
	WasExcluded            Code = "was_excluded"
	WasDeclined            Code = "was_declined"
	FormerDestination      Code = "former_destination"
	NotConnected           Code = "not_connected"
	IsTask                 Code = "is_task"
	CallUnderWay           Code = "call_under_way"
	AlreadyThere           Code = "already_there"
	SuccessUnconfirmed     Code = "success_unconfirmed"
	ListedInExport         Code = "listed_in_export"
	ProposalWaits          Code = "proposal_waits"
	RivalUndo              Code = "rival_undo"
	TooLateToCancel        Code = "too_late_to_cancel"
	NothingToTakeBack      Code = "nothing_to_take_back"
	ApprovedElsewhere      Code = "approved_elsewhere"
	OriginalStands         Code = "original_stands"
	LookalikeOnPayment     Code = "lookalike_on_payment"
	MayHaveReopened        Code = "may_have_reopened"
	ClaimedOtherBytes      Code = "claimed_other_bytes"
	PaymentUnknown         Code = "payment_unknown"
	PaymentDisputed        Code = "payment_disputed"
	FailureStored          Code = "failure_stored"
	WorkflowHasCredentials Code = "workflow_has_credentials"
	NotApproved            Code = "not_approved"
	CheckMissing           Code = "check_missing"
)

// Why the provider might not recognise a resend as a repeat. Each is a Gap of Unprotected.
const (
	AnswerStored   Code = "answer_stored"
	CallsForgotten Code = "calls_forgotten"
	NoKeys         Code = "no_keys"
	UnlistedCalls  Code = "unlisted_calls"
	OtherKey       Code = "other_key"
	OtherBytes     Code = "other_bytes"
	OtherRoute     Code = "other_route"
	KeyAgeUnknown  Code = "key_age_unknown"
	KeyExpired     Code = "key_expired"
)

// Why an amount needs an approver. Proposals store these.
const (
	AmountUnbounded      Code = "amount_unbounded"
	AmountByPerson       Code = "amount_by_person"
	AmountMissing        Code = "amount_missing"
	CurrencyUnconfirmed  Code = "currency_unconfirmed"
	CurrencyWithoutLimit Code = "currency_without_limit"
	AmountAboveLimit     Code = "amount_above_limit"
)

// The doubts that a person must weigh before a send.
const (
	StopCameLate     Code = "stop_came_late"
	TwinEnded        Code = "twin_ended"
	WasPaidOtherwise Code = "was_paid_otherwise"
	EventUncompared  Code = "event_uncompared"
	EqualCancelled   Code = "equal_cancelled"
	OtherInDispute   Code = "other_in_dispute"
	DisputeShown     Code = "dispute_shown"
	MoneyUnlisted    Code = "money_unlisted"
)

// Why the inbox does not send by itself, or not yet.
const (
	PersonSends      Code = "person_sends"
	WorkflowSends    Code = "workflow_sends"
	CallerMustWait   Code = "caller_must_wait"
	RetriesOff       Code = "retries_off"
	RefusalLasts     Code = "refusal_lasts"
	WindowOver       Code = "window_over"
	NotItsTurn       Code = "not_its_turn"
	ProviderBusy     Code = "provider_busy"
	AtFullRate       Code = "at_full_rate"
	CallsKeepFailing Code = "calls_keep_failing"
)

// Why an action is open to a person.
const (
	ChangesNothing       Code = "changes_nothing"
	WaitChangesNothing   Code = "wait_changes_nothing"
	OnlyReads            Code = "only_reads"
	FindingIsSigned      Code = "finding_is_signed"
	FreshKeyIsNew        Code = "fresh_key_is_new"
	RepairIsSigned       Code = "repair_is_signed"
	DescriptionHelps     Code = "description_helps"
	LinkSendsNothing     Code = "link_sends_nothing"
	SameWouldRepeat      Code = "same_would_repeat"
	TaskIsOpen           Code = "task_is_open"
	ShownFinished        Code = "shown_finished"
	OutcomeKnown         Code = "outcome_known"
	ExclusionIsSigned    Code = "exclusion_is_signed"
	ApproverMayExclude   Code = "approver_may_exclude"
	PendingGoesOn        Code = "pending_goes_on"
	ReopensOnly          Code = "reopens_only"
	ReinstatingIsSigned  Code = "reinstating_is_signed"
	FlagReopens          Code = "flag_reopens"
	CorrectOrApologise   Code = "correct_or_apologise"
	ExclusionAccepts     Code = "exclusion_accepts"
	CompensationIsSigned Code = "compensation_is_signed"
	OtherApprover        Code = "other_approver"
)

// Why it is not.
const (
	RoleForbids       Code = "role_forbids"
	AlreadyYours      Code = "already_yours"
	AlreadyProposed   Code = "already_proposed"
	AlreadyClosed     Code = "already_closed"
	AlreadyOpen       Code = "already_open"
	TaskHasNoProvider Code = "task_has_no_provider"
	NoLookup          Code = "no_lookup"
	NothingToFind     Code = "nothing_to_find"
	MayStillLand      Code = "may_still_land"
	NothingToRepair   Code = "nothing_to_repair"
	RepairWouldRepeat Code = "repair_would_repeat"
	NothingToLink     Code = "nothing_to_link"
	NoOpenTask        Code = "no_open_task"
	NotShownApplied   Code = "not_shown_applied"
	ApologyAsked      Code = "apology_asked"
	NoCompensations   Code = "no_compensations"
	NoEffectToUndo    Code = "no_effect_to_undo"
	NotCancellable    Code = "not_cancellable"
	NotThroughYet     Code = "not_through_yet"
	ReferenceShared   Code = "reference_shared"
	ReferenceUnproved Code = "reference_unproved"
	BeyondReference   Code = "beyond_reference"
	CleanupAsked      Code = "cleanup_asked"
	UndoAsked         Code = "undo_asked"
	AlreadyAsked      Code = "already_asked"
	CannotCall        Code = "cannot_call"
	SameReference     Code = "same_reference"
	NotAnApprover     Code = "not_an_approver"
	OwnProposal       Code = "own_proposal"
	AlreadySigned     Code = "already_signed"
	HasLapsed         Code = "has_lapsed"
)

// Why a proposal has lapsed.
const (
	RestoredSince   Code = "restored_since"
	DoubtedSince    Code = "doubted_since"
	ChangedSince    Code = "changed_since"
	Expired         Code = "expired"
	ClosedSince     Code = "closed_since"
	NoLongerWrong   Code = "no_longer_wrong"
	RivalReopened   Code = "rival_reopened"
	MovedSince      Code = "moved_since"
	ChangedHands    Code = "changed_hands"
	HoldEnded       Code = "hold_ended"
	ProposedInstead Code = "proposed_instead"
	OtherObstacle   Code = "other_obstacle"
	MoreHolds       Code = "more_holds"
)

// The questions that an open operation asks.
const (
	AskApproval       Code = "ask_approval"
	AskWhatIsOwed     Code = "ask_what_is_owed"
	AskStrategy       Code = "ask_strategy"
	AskIfRight        Code = "ask_if_right"
	AskSameOrSeparate Code = "ask_same_or_separate"
	AskFinished       Code = "ask_finished"
	AskCustomerTold   Code = "ask_customer_told"
	AskBalanceAdded   Code = "ask_balance_added"
	AskIfThere        Code = "ask_if_there"
	AskIfSecond       Code = "ask_if_second"
	AskRerun          Code = "ask_rerun"
	AskTaskDone       Code = "ask_task_done"
	AskAccessFixed    Code = "ask_access_fixed"
	AskRefusalMended  Code = "ask_refusal_mended"
	AskSendAgain      Code = "ask_send_again"
)

// What the inbox knows beside an operation's history, and adds to the rules' answer.
const (
	RestoreUnfinished  Code = "restore_unfinished"
	LossSuspected      Code = "loss_suspected"
	CallMayBeLost      Code = "call_may_be_lost"
	CallMayBeUnread    Code = "call_may_be_unread"
	ReportUnread       Code = "report_unread"
	AwaitsReplica      Code = "awaits_replica"
	NotYoursToWithdraw Code = "not_yours_to_withdraw"
	NoSendApproved     Code = "no_send_approved"
)

// Ways out. Each follows another reason in Reasons, and says only what would unblock that.
const (
	WaitThenLook     Code = "wait_then_look"
	ReopenFirst      Code = "reopen_first"
	ApproverSigns    Code = "approver_signs"
	OwnerReleases    Code = "owner_releases"
	CanBeResumed     Code = "can_be_resumed"
	AdminSettlesLoss Code = "admin_settles_loss"
	EndsByItself     Code = "ends_by_itself"
	PayloadStays     Code = "payload_stays"
)
