export const SETTINGS_PATH = ".github/tenure.yml";
