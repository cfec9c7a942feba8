package cli

import "github.com/spf13/cobra"

func (a *app) adjust() *cobra.Command { return &cobra.Command{Use: "adjust", Hidden: true} }
