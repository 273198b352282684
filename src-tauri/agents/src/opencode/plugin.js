// OpenCode needs this again for each project that it opens, so only its commands lose it.
const RETRIES = "npm_config_fetch_retries";

// OpenCode has found its folders by now. Its tools and servers get the user's own back.
export const Sennight = async () => {
  for (const [key, value] of Object.entries(process.env)) {
    const name = key.match(/^SENNIGHT_TOOLS_(.+)/)?.[1];
    if (!name || name === RETRIES) continue;
    if (value) process.env[name] = value;
    else delete process.env[name];
    delete process.env[key];
  }
  const own = process.env[`SENNIGHT_TOOLS_${RETRIES}`];
  return {
    "shell.env": async (_, { env }) => {
      if (own !== undefined) env[RETRIES] = own;
    },
  };
};
