// OpenCode has found its folders by now. Its tools and servers get the user's own back.
export const Sennight = async () => {
  for (const [key, value] of Object.entries(process.env)) {
    const name = key.match(/^SENNIGHT_TOOLS_(.+)/)?.[1];
    if (!name) continue;
    if (value) process.env[name] = value;
    else delete process.env[name];
    delete process.env[key];
  }
  return {};
};
