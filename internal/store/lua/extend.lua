-- Keeps our own value alive until ARGV[4], if it would lapse before ARGV[3]. PEXPIRE comes first,
-- since a full Redis allows it, and then lets the script finish.
local needed, lifetime = (ARGV[3] - now) / 1000, math.floor((ARGV[4] - now) / 1000)

if redis.call('PTTL', value) < math.min(needed, lifetime) and presence() == OURS then
  redis.call('HSET', state, 'expires', text(now + lifetime * 1000), touch(function()
    redis.call('PEXPIRE', value, text(lifetime))
  end))
  keepState(lifetime)
end
return report()
