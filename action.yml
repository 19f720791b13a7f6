name: Tenure
description: Reviews C, C++ and CUDA pull requests for memory-safety regressions, without a build
branding:
  icon: shield
  color: blue

inputs:
  token:
    description: Reads the source and posts the review. One that cannot write gives annotations and a job summary.
    default: ${{ github.token }}
  login:
    description: The account that the token's comments appear under. Tenure needs it to recognise its own.
    default: github-actions[bot]

runs:
  using: composite
  steps:
    # The parser is native code, so it is installed for the runner's platform. This step does not get the token.
    # The tools for tests would be most of the download, so only the build's stay. The lock file still pins them.
    - name: Install Tenure
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm pkg delete devDependencies
        npm pkg set 'devDependencies.esbuild=*' 'scripts.prepare=npm run build'
        npm ci --include=dev --no-audit --no-fund --loglevel=error
    - name: Review
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        TENURE_TOKEN: ${{ inputs.token }}
        TENURE_LOGIN: ${{ inputs.login }}
      run: node dist/action.js
