-- Announces one member, and returns the time and every member as name, then lapse time and news.
local members = KEYS[1]
local name, lifetime, news, linger = unpack(ARGV)

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

-- A full Redis allows a delete, and then lets the script finish.
redis.call('HDEL', members, name)
redis.call('HSET', members, name, string.format('%.0f %s', now + lifetime * 1000, news))
redis.call('PEXPIRE', members, linger)

local all = redis.call('HGETALL', members)
for i = 1, #all, 2 do
  if tonumber(string.match(all[i + 1], '^%d+')) < now - linger * 1000 then
    redis.call('HDEL', members, all[i])
  end
end
return {string.format('%.0f', now), unpack(all)}
