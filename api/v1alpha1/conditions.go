package v1alpha1

// Conditions of both kinds, as kstatus reads them.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// Conditions of a CachedQuery.
const (
	// ConditionSuspended stands in place of Ready, so that kstatus counts a suspended object as current.
	ConditionSuspended = "Suspended"
	// ConditionStale is true while the value is kept past its TTL, and false before that while its rebuilds fail.
	ConditionStale = "Stale"
	// ConditionUnread is true if nothing reads the key, and unknown if Redis will not say.
	ConditionUnread = "Unread"
)

// Conditions of a CacheBackend.
const (
	// ConditionSiteFound says whether the site's own alloptions entry is where the spec puts it.
	ConditionSiteFound = "SiteFound"
	// ConditionFollowingChanges names the change source, and what it would take to get the binlog.
	ConditionFollowingChanges = "FollowingChanges"
	// ConditionWatchingLosses says whether Redis reports lost keys, or only a sweep finds them.
	ConditionWatchingLosses = "WatchingLosses"
	// ConditionChangesHeldBack is present while change-driven rebuilds wait for their budget or pause.
	ConditionChangesHeldBack = "ChangesHeldBack"
	// ConditionMemoryPressure is present while Redis is full or keeps evicting entries.
	ConditionMemoryPressure = "MemoryPressure"
)

// Reasons of a CachedQuery's conditions. It also takes the reason of a backend that is not ready, and RedisFull.
const (
	ReasonWarm              = "Warm"
	ReasonBuilding          = "Building"
	ReasonSuspended         = "Suspended"
	ReasonInvalidQuery      = "InvalidQuery"
	ReasonQueryFailed       = "QueryFailed"
	ReasonQueryTimedOut     = "QueryTimedOut"
	ReasonBackendNotFound   = "BackendNotFound"
	ReasonKeyConflict       = "KeyConflict"
	ReasonComparingWithSite = "ComparingWithSite"
	ReasonDiffersFromSite   = "DiffersFromSite"
	ReasonRebuildLate       = "RebuildLate"
	ReasonNoReads           = "NoReads"
	ReasonReadsUnknown      = "ReadsUnknown"
)

// Reasons of a CacheBackend's conditions. FollowingChanges has the source's name as its reason.
const (
	ReasonConnected          = "Connected"
	ReasonConnecting         = "Connecting"
	ReasonInvalidSecret      = "InvalidSecret"
	ReasonAccessDenied       = "AccessDenied"
	ReasonMySQLUnavailable   = "MySQLUnavailable"
	ReasonRedisUnavailable   = "RedisUnavailable"
	ReasonFound              = "Found"
	ReasonNotFound           = "NotFound"
	ReasonSerializerMismatch = "SerializerMismatch"
	ReasonTracking           = "Tracking"
	ReasonSweeping           = "Sweeping"
	ReasonWaiting            = "Waiting"
	ReasonRedisFull          = "RedisFull"
	ReasonEvicting           = "Evicting"
)
