-- Shared by the scripts that work on one entry. Times are in microseconds, lifetimes in milliseconds.
local value, state, lock = KEYS[1], KEYS[2], KEYS[3]
local ABSENT, OURS, FOREIGN = 0, 1, 2
local SECOND = 1000000

local clock = redis.call('TIME')
local now = clock[1] * SECOND + clock[2]

-- Redis versions differ in how they spell a large Lua number.
local function text(number) return string.format('%.0f', number) end

local function get(...) return unpack(redis.call('HMGET', state, ...)) end

-- A full Redis allows a delete, and lets a script that has written go on. This is for the few bytes
-- of bookkeeping that keep values alive; locks and values are rightly refused.
local function evenIfFull() redis.call('HDEL', state, '') end

-- The state, and with it the claim on the key, outlives whatever it describes.
local function keepState(lifetime)
  if redis.call('PTTL', state) < lifetime + LINGER then
    redis.call('PEXPIRE', state, text(lifetime + LINGER))
  end
end

-- A newer spec takes the token out of the state, and so fences a rebuild that still has the lock.
local function holds(token)
  return redis.call('GET', lock) == token and get('building') == token
end

-- usage returns the seconds since the value's last use or, under an LFU policy, its counter. Redis counts each
-- refused command as an error, and its owners alert on those, so the rarer policy's is only asked second.
local function usage()
  local idle = redis.pcall('OBJECT', 'IDLETIME', value)
  if type(idle) ~= 'table' then return idle, false end
  return false, redis.pcall('OBJECT', 'FREQ', value)
end

-- quiet returns how long the value has gone unread, or -1 if Redis will not say. Our own touches
-- count as reads to Redis, so only the time since the last of them can be judged.
local function quiet()
  local before, touched, frequency = get('quiet', 'touched', 'frequency')
  before, touched = tonumber(before) or 0, tonumber(touched) or now
  local gap = now - touched
  local idle, counter = usage()
  if idle then
    -- The idle clock counts whole seconds, and runs a little behind.
    if math.floor((now - SECOND / 4) / SECOND) - idle > math.floor(touched / SECOND) then
      return idle * SECOND
    end
    return gap < 1.5 * SECOND and before or before + gap
  end
  if type(counter) ~= 'number' then
    return counter and -1 or before
  end
  -- Left alone, the counter loses one a minute.
  local minutes = math.floor(gap / (60 * SECOND))
  if counter > math.max(0, (tonumber(frequency) or 255) - minutes) then
    return 0
  end
  return minutes == 0 and before or before + gap
end

-- touch runs an action on the value, and returns the state's fields that discount it as a read.
local function touch(action)
  local unread = quiet()
  action()
  local _, counter = usage()
  return 'quiet', text(math.max(unread, 0)), 'touched', text(now), 'frequency', type(counter) == 'number' and counter or 0
end

-- presence says what is under the key. Hashing a large value blocks Redis, so unless told to verify,
-- it trusts a value that still expires when ours does.
local function presence(verify)
  local ttl = redis.call('PTTL', value)
  if ttl == -2 then return ABSENT end
  local digest, expires, bytes = get('digest', 'expires', 'bytes')
  if not digest then return FOREIGN end
  if not verify and math.abs(now + ttl * 1000 - expires) < SECOND / 20 then return OURS end

  local ours
  local touched = {touch(function()
    ours = ttl >= 0 and redis.pcall('STRLEN', value) == tonumber(bytes) and redis.sha1hex(redis.call('GET', value)) == digest
  end)}
  if not ours then
    redis.call('HDEL', state, 'digest')
    return FOREIGN
  end
  evenIfFull()
  redis.call('HSET', state, 'expires', text(now + ttl * 1000), unpack(touched))
  return OURS
end

